"""pyctcdecode and flashlight-text, each as a function from wav2vec2's log probabilities to text."""

import kenlm
import numpy as np
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary
from pyctcdecode import Alphabet, BeamSearchDecoderCTC, LanguageModel


def pyctcdecode(labels, binary, words, **options):
    lower = [label.lower() for label in labels]
    decoder = BeamSearchDecoderCTC(
        Alphabet.build_alphabet(lower), LanguageModel(kenlm.Model(str(binary)), words)
    )
    return lambda scores: decoder.decode(scores, **options)


def flashlight_text(labels, binary, words, *, beam, tokens, threshold, lm_weight, word_score):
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
        lm_weight=lm_weight,
        word_score=word_score,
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
