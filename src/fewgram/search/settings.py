"""How much the language model counts, and how wide the search is.

A CTC model already prefers ordinary language. So a word of a domain's model is credited the ratio
between its probability there and in ordinary language. Text outside the model scores nothing either
way, and is written down as it would be with no model.

A broad model is itself one of ordinary language. It is simply added, and a word that it lacks is
more likely a misspelling than not.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Settings:
    """Scores are in nats. Those marked "weighted" are multiplied by `lm_weight`."""

    lm_weight: float = 0.8
    word_bonus: float = 0.0
    divides_out: bool = True
    """Whether words are credited their rarity in ordinary language."""
    nats_per_letter: float = 3.0
    """Weighted. The rarity of an uncommon word, which the acoustic model must spell letter by letter."""
    rarest_word: float = 50.0
    word_offset: float = -1.0
    """Weighted; added for each of the model's words. Below zero, rarity pays for fewer insertions."""
    escape: float = 10.0
    """Weighted. The cost of leaving the model's words."""
    unknown_word: float = 0.0
    """Weighted. The cost of each word outside the model."""
    blank_penalty: float = 0.0
    """In noise CTC leaves words out, so the blank loses up to this much where the model is in doubt."""
    restarts: bool = True
    """Whether the model's sentences can follow one another."""
    beam: float = 18.0
    label_share: float = 0.6
    """A label may begin only in a frame whose best label is within this share of the beam."""
    most_hypotheses: int = 256


_DOMAIN = Settings()
_BROAD = Settings(
    lm_weight=0.4, divides_out=False, word_offset=3.5, escape=0.0, unknown_word=16.0, restarts=False, beam=9.0
)
# Only the grammar's sentences compete, so no word needs lifting over free text.
_STRICT = Settings(
    lm_weight=0.5,
    rarest_word=14.0,
    word_offset=-2.0,
    blank_penalty=4.0,
    restarts=False,
    beam=30.0,
    # Hundreds of subwords lie further behind in every frame, and the referee would seldom let one pass.
    label_share=0.4,
    most_hypotheses=2048,
)
# An HMM knows no language, so there is nothing to divide out.
_HMM = Settings(
    lm_weight=1.0, divides_out=False, word_offset=0.0, beam=20.0, label_share=1.0, most_hypotheses=2048
)


def default_settings(*, hmm: bool, strict: bool = False, broad: bool = False) -> Settings:
    if hmm:
        return replace(_HMM, beam=_STRICT.beam, restarts=False) if strict else _HMM
    return _STRICT if strict else _BROAD if broad else _DOMAIN
