"""pyctcdecode and flashlight-text, each as a function from log probabilities to text."""

import numpy as np

import fewgram


def write_sampled_arpa(grammar, path):
    """What their users make of a grammar: a 4-gram of 100,000 of its sentences."""
    from fewgram.grammar.sampling import sample

    fewgram.train(list(sample(fewgram.build(grammar).grammar, 100_000, 0)), order=4).save(path)


def pyctcdecode_from_arpa(labels, arpa):
    from pyctcdecode import build_ctcdecoder

    decoder = build_ctcdecoder([label.lower() for label in labels], str(arpa))
    return lambda scores: decoder.decode(scores) if len(scores) else ""


def pyctcdecode(labels, binary, words, **options):
    import kenlm
    from pyctcdecode import Alphabet, BeamSearchDecoderCTC, LanguageModel

    lower = [label.lower() for label in labels]
    decoder = BeamSearchDecoderCTC(
        Alphabet.build_alphabet(lower), LanguageModel(kenlm.Model(str(binary)), words)
    )
    return lambda scores: decoder.decode(scores, **options)


def flashlight_text(labels, binary, words, *, beam=10, tokens=5, threshold=15):
    """A wider beam, of 50, made no fewer errors."""
    from flashlight.lib.text import decoder as flashlight
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    index = {label.lower(): number for number, label in enumerate(labels)}
    space = index["|"]
    dictionary = Dictionary([*words, "<unk>"])
    model = KenLM(str(binary), dictionary)
    trie, start = flashlight.Trie(len(labels), space), model.start(False)
    for number, word in enumerate(words):
        trie.insert([*(index[letter] for letter in word), space], number, model.score(start, number)[1])
    trie.smear(flashlight.SmearingMode.MAX)
    options = flashlight.LexiconDecoderOptions(
        beam_size=beam,
        beam_size_token=tokens,
        beam_threshold=threshold,
        lm_weight=1,
        word_score=1,
        unk_score=-np.inf,
        sil_score=0,
        log_add=False,
        criterion_type=flashlight.CriterionType.CTC,
    )
    decoder = flashlight.LexiconDecoder(options, trie, model, space, 0, len(words), [], False)

    def decode(scores):
        best = decoder.decode(scores.ctypes.data, *scores.shape)[0]
        return " ".join(words[number] for number in best.words if number >= 0)

    return decode
