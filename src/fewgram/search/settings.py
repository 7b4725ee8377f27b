"""How much the language model counts, and how wide the search is, for each kind of acoustic model.

An end-to-end acoustic model already prefers ordinary language. So a word is not charged its
log probability but credited the ratio between that and its probability in ordinary language, which
is taken to fall with its length. Text outside the model scores nothing either way, and is written
down as it would be with no model.
"""

from dataclasses import dataclass, replace

from fewgram.search.alphabet import Kind


@dataclass(frozen=True)
class Settings:
    """Scores are in nats. Those marked "weighted" are multiplied by `lm_weight`."""

    lm_weight: float
    word_bonus: float = 0.0
    nats_per_letter: float = 1.3
    """Weighted. What a letter or space costs in ordinary language: 7 nats a word over 5.4 characters."""
    rarest_word: float = 14.0
    """Weighted. No word is taken to be rarer in ordinary language than one in a million."""
    escape: float = 4.0
    """Weighted. The cost of leaving the model's words."""
    blank_penalty: float = 0.0
    """In noise CTC leaves words out, so the blank loses up to this much where the model is in doubt."""
    beam: float = 10.0
    label_share: float = 0.6
    """A label may begin only in a frame whose best label is within this share of the beam."""
    most_hypotheses: int = 256


# An HMM knows no language, so there is nothing to divide out.
_HMM = Settings(lm_weight=1.0, nats_per_letter=0.0, beam=20.0, label_share=1.0, most_hypotheses=2048)
_SOFT: dict[Kind, Settings] = {
    "letters": Settings(lm_weight=0.5),
    "subwords": Settings(lm_weight=0.5),
    "states": _HMM,
}
# A grammar says what can be said far better than how often, so its weights count for less.
_STRICT_CTC = Settings(lm_weight=0.3, blank_penalty=4.0, beam=30.0, most_hypotheses=2048)


def default_settings(kind: Kind, strict: bool) -> Settings:
    if not strict:
        return _SOFT[kind]
    return replace(_HMM, beam=_STRICT_CTC.beam) if kind == "states" else _STRICT_CTC
