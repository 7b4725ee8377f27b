"""An alphabet, a language and settings, joined into the network that the search runs on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewgram.arrays import Doubles, Longs
from fewgram.automaton import NO_STATE
from fewgram.search.alphabet import Alphabet
from fewgram.search.language import Language
from fewgram.search.layout import NO_CONTEXT, Labels, Network, Words
from fewgram.search.lexicon import BOUNDARY, Bonuses, Lexicon, Spellings, build_lexicon
from fewgram.search.settings import Settings
from fewgram.search.spelling import Spelled
from fewgram.text.frequencies import word_frequencies

_END_NATS = 2.5
"""What a sentence end costs in ordinary language, where there is one for every dozen words."""


@dataclass(frozen=True)
class SearchSpace:
    """A network, and what it takes to start a search in it and to read the result."""

    alphabet: Alphabet
    language: Language
    spelled: Spelled
    settings: Settings
    tongue: str
    """The code of the language that is spoken."""

    @property
    def escape(self) -> float | None:
        """The score for leaving the model's words, if that is possible."""
        if self.language.closed or self.alphabet.pronounce:
            return None
        return -self.settings.lm_weight * self.settings.escape if self.language.has_model else 0.0

    @property
    def can_mislead(self) -> bool:
        """Whether the result may differ from what CTC's best labels spell."""
        return not self.alphabet.pronounce and (self.language.has_model or self.language.hotwords > 0)

    @property
    def end_bonus(self) -> float:
        return _END_NATS * self.settings.lm_weight * (self.settings.divides_out and self.language.has_model)

    @cached_property
    def network(self) -> Network:
        language, settings = self.language, self.settings
        spellings, bonuses = self._weigh(*self.spelled)
        restarts = settings.restarts and language.start != NO_CONTEXT
        lexicon = build_lexicon(self.alphabet, spellings, bonuses)
        words = Words(
            model=language.automaton,
            phrases=language.phrases,
            weight=float(settings.lm_weight),
            hotword_logprob=language.hotword_logprob,
            restart=int(language.start) if restarts else NO_STATE,
        )
        return Network(self._labels(lexicon), lexicon, words)

    def _weigh(self, texts: list[str], words: Longs, lookahead: Doubles) -> tuple[Spellings, Bonuses]:
        settings = self.settings
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        by_length, rarity, shares = np.zeros(1), np.zeros(len(texts)), np.zeros(len(texts))
        if settings.divides_out and texts:
            frequencies = word_frequencies(self.tongue)
            shares = np.array([frequencies.get(text.lstrip(), 0.0) for text in texts])
            by_length = np.minimum(
                settings.nats_per_letter * np.arange(lengths.max() + 1), settings.rarest_word
            )
            rarity = by_length[lengths]
            rarity[shares > 0] = -np.log(shares[shares > 0])

        def bonus(nats: Doubles) -> Doubles:
            return settings.word_bonus + settings.lm_weight * (settings.word_offset + nats)

        free_word = settings.word_bonus - settings.lm_weight * settings.unknown_word
        spellings = Spellings(texts, words, settings.lm_weight * lookahead, bonus(rarity), shares == 0)
        return spellings, Bonuses(bonus(by_length), free_word, self.escape)

    def _labels(self, lexicon: Lexicon) -> Labels:
        alias, blank, is_ctc = self.alphabet.alias, self.alphabet.blank, self.alphabet.pronounce is None
        follows_word = np.zeros(len(alias), bool)
        follows_word[lexicon.label[lexicon.first_arc[BOUNDARY] : lexicon.first_arc[BOUNDARY + 1]]] = True
        follows_word[blank] = not is_ctc
        aliased = np.flatnonzero(alias != np.arange(len(alias))).astype(np.int32)
        label_beam = float(self.settings.beam * self.settings.label_share)
        return Labels(alias, aliased, follows_word, blank, is_ctc, label_beam, self.settings.blank_penalty)

    @cached_property
    def widest_node(self) -> int:
        return int(np.diff(self.network.lexicon.first_arc).max())
