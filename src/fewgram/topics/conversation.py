"""Models that carry what they have heard from one sentence to the next."""

import copy
from collections.abc import Iterable, Sequence
from typing import Self

from fewgram.progress import track
from fewgram.scoring import LanguageModel, State, TokenScores
from fewgram.text.vocabulary import END, SPECIAL_WORDS


class ConversationModel(LanguageModel[State]):
    """The state after `</s>` is the beginning of the conversation's next sentence."""

    remembers = True
    _opening: State

    def start(self) -> State:
        return self._opening

    def after(self, sentences: Iterable[str]) -> Self:
        """A copy that has heard `sentences`. What it heard is never saved."""
        heard = copy.copy(self)
        for sentence in sentences:
            heard._opening = self.state_after([*self.tokenize(sentence), SPECIAL_WORDS[END]], heard._opening)
        return heard

    def conversation_scores(self, sentences: Sequence[str], *, threads: int = 1) -> TokenScores:
        return self._step_through(track(sentences, "Scoring"), carry_state=True)
