"""What a trained tagger consists of, and how a `.fg` file holds it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewgram.arrays import Ints, Longs
from fewgram.errors import InputError
from fewgram.modelfile import Stored
from fewgram.tagging.assembly import restore_policy, store_policy, stored_texts
from fewgram.tagging.keys import key_table
from fewgram.tagging.lexicon import ENTRY_TAGS
from fewgram.tagging.policy import Policy
from fewgram.tagging.reductions import MAX_PARTS
from fewgram.tagging.sequence import VIEWS
from fewgram.tagging.traits import Lexicon
from fewgram.tagging.treebank import COLUMNS

KIND = "tagger"
MAX_PASSES = 10


@dataclass(frozen=True)
class Tables:
    tags: list[str]
    column: str | None
    passes: int
    common_words: list[str]
    """Their rows are added up when the tagger opens."""
    settled_tags: Ints
    """For each common word, the tag that it all but always has, or NO_ACTION."""
    trait_keys: Longs
    trait_views: Ints
    lexicon: Lexicon
    policy: Policy

    def to_stored(self) -> Stored:
        return Stored(
            KIND,
            {name: getattr(self, name) for name in ("tags", "column", "passes", "common_words")},
            {
                "settled_tags": self.settled_tags,
                "trait_keys": self.trait_keys,
                "trait_views": self.trait_views,
                "entry_keys": self.lexicon.entries.keys,
                "entry_tags": self.lexicon.tags,
                "entry_counts": self.lexicon.counts,
                "tag_parts": self.lexicon.tag_parts,
            },
            {"policy": store_policy(self.policy)},
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> Self:
        """Raises ValueError or LookupError if `stored` is damaged."""
        if stored.kind != KIND:
            raise InputError(f"holds a {stored.kind} model, not a tagger. Make one with: fewgram tag train")
        tags, common = stored_texts(stored, "tags"), stored_texts(stored, "common_words")
        column, passes = stored.settings["column"], stored.settings["passes"]
        if not (column in (None, *COLUMNS) and type(passes) is int and 1 <= passes <= MAX_PASSES):
            raise ValueError("its settings are ill-formed")

        def array(name: str, shape: tuple[int, ...], low: int, high: int) -> NDArray[Any]:
            values = stored.arrays[name]
            if values.dtype != np.int32 or values.shape != shape or ((values < low) | (values > high)).any():
                raise ValueError(f"its {name} do not fit the rest")
            return values.copy()

        traits, entries = (
            stored.arrays[name].astype(np.int64, casting="no").ravel()
            for name in ("trait_keys", "entry_keys")
        )
        lexicon = Lexicon(
            key_table(entries),
            array("entry_tags", (len(entries), ENTRY_TAGS), -1, len(tags) - 1),
            array("entry_counts", (len(entries),), 1, 2**31 - 1),
            array("tag_parts", (len(tags), MAX_PARTS), -1, 2**31 - 1),
        )
        settled = array("settled_tags", (len(common),), -1, len(tags) - 1)
        views = array("trait_views", (len(traits),), 1, VIEWS)
        policy = restore_policy(stored.parts["policy"], len(tags), int(views.sum()))
        return cls(tags, column, passes, common, settled, traits, views, lexicon, policy)
