"""Making, pacing and storing a search."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewgram import progress
from fewgram.arrays import Longs
from fewgram.errors import InputError
from fewgram.modelfile import Stored
from fewgram.tagging.policy import SCHEDULE, Coach, Policy
from fewgram.tagging.reductions import REDUCTIONS, Matches, shared_parts
from fewgram.tagging.search import IMITATE, ROLL_IN, Search, prediction_search
from fewgram.tagging.vectors import WIDTH, zero_rows

MAX_ACTIONS = 5000
MAX_ROLL_OUT_STEPS = 1000

_REFERENCE_SHARE = {"reference": 1.0, "mixture": 0.5, "learned": 0.0}
_OUTPUT_SPREAD = 0.2
_KINSHIP_PER_PART = 0.3


def check_actions(count: int) -> None:
    if not 0 < count <= MAX_ACTIONS:
        raise InputError(f"there are {count:,} tags or actions; 1 to {MAX_ACTIONS:,} can be learned")


def training_search(
    actions: Sequence[str], features: int, *, reduction: str, roll_in: str, roll_out: str | None, seed: int
) -> Search:
    """A search with an untrained policy. It makes no roll-outs if `roll_out` is None."""
    matches = _pick("reduction", reduction, REDUCTIONS)(actions)
    policy = _policy(zero_rows(features), zero_rows(len(actions) + len(matches)), matches)
    # Sharing steps by kinship trains each row as if it were a sum of rows, one for each part of its name.
    parts = _part_weights(actions, len(policy.outputs))
    random = np.random.default_rng(seed)
    policy.outputs[:] = parts @ random.normal(0, _OUTPUT_SPREAD, (parts.shape[1], WIDTH))
    schedule = np.zeros(1, SCHEDULE)
    schedule["random"] = random.integers(2**62)
    match_of = np.zeros(len(policy.outputs), np.int32)
    match_of[policy.players] = np.repeat(np.arange(len(matches)), np.diff(policy.first_player))
    coach = Coach(
        schedule,
        match_of,
        kinship=(parts @ parts.T).toarray(),
        history=np.zeros(features, np.float32),
        gains=np.zeros(len(policy.outputs), np.float32),
        contested=np.zeros(len(matches), bool),
        shares=np.zeros(len(policy.players), np.float32),
    )
    search = prediction_search(policy)._replace(coach=coach)
    search.run["first_phase"] = IMITATE if roll_out is None else ROLL_IN
    search.run["roll_in"] = _pick("roll_in", roll_in, _REFERENCE_SHARE)
    if roll_out is None:
        return search
    search.run["roll_out"] = _pick("roll_out", roll_out, _REFERENCE_SHARE)
    return search._replace(
        path=np.zeros(MAX_ROLL_OUT_STEPS, np.int32), costs=np.zeros((MAX_ROLL_OUT_STEPS, len(actions)))
    )


def lessons(search: Search, examples: int, epochs: int, step: int, description: str) -> Iterator[Longs]:
    """The numbers of the examples to learn from next, `step` at a time, as the pace falls."""
    if epochs < 1:
        raise InputError(f"epochs must be at least 1, not {epochs}")
    random = np.random.default_rng(search.coach.schedule["random"])
    with progress.task(description, epochs * examples) as advance:
        for epoch in range(epochs):
            order = random.permutation(examples)
            search.run["total_loss"] = 0
            for done in range(0, examples, step):
                search.coach.schedule["pace"] = 1 - (epoch + done / examples) / epochs
                yield order[done : done + step]
                advance(min(step, examples - done))


def with_inputs(policy: Policy, inputs: NDArray[Any], spare: int = 0) -> Policy:
    """`policy` with a copy of `inputs`, followed by `spare` rows of zeros."""
    rows = zero_rows(len(inputs) + spare)
    rows[: len(inputs)] = inputs
    return policy._replace(inputs=rows)


def stored_texts(stored: Stored, name: str) -> list[str]:
    texts = stored.settings[name]
    if not (isinstance(texts, list) and {*map(type, texts)} <= {str}):
        raise ValueError(f"its {name} are not text")
    return texts


def store_policy(policy: Policy) -> Stored:
    matches = [players.tolist() for players in np.split(policy.players, policy.first_player[1:-1])]
    inputs = policy.inputs.astype(np.float16)
    return Stored("policy", {"matches": matches}, {"inputs": inputs, "outputs": policy.outputs})


def restore_policy(stored: Stored, actions: int, features: int) -> Policy:
    """Raises ValueError unless `stored` is a whole policy of that size."""
    matches, inputs, outputs = stored.settings["matches"], stored.arrays["inputs"], stored.arrays["outputs"]
    if not matches or not all(
        players and all(type(player) is int and 0 <= player < actions + match for player in players)
        for match, players in enumerate(matches)
    ):
        raise ValueError("its matches do not form a tournament")
    if inputs.shape != (features, WIDTH) or outputs.shape != (actions + len(matches), WIDTH):
        raise ValueError("its weights do not fit its features and actions")
    if inputs.dtype != np.float16 or outputs.dtype != np.float32 or not np.isfinite(outputs).all():
        raise ValueError("its weights are ill-formed")
    policy = _policy(zero_rows(0), zero_rows(len(outputs)), matches)
    policy.outputs[:] = outputs
    return with_inputs(policy, inputs)


def _policy(inputs: NDArray[Any], outputs: NDArray[Any], matches: Matches) -> Policy:
    first_player = np.cumsum([0, *map(len, matches)], dtype=np.int32)
    return Policy(inputs, outputs, first_player, np.concatenate(matches, dtype=np.int32))


def _part_weights(actions: Sequence[str], players: int) -> Any:
    """A sparse matrix of players by parts, in which each player also has a part of its own."""
    from scipy import sparse  # Slow to import, and tagging does without it.

    parts = shared_parts(actions)
    owners, slots = np.nonzero(parts >= 0)
    weights = np.full(len(owners), _KINSHIP_PER_PART**0.5, np.float32)
    shared = sparse.csr_array((weights, (owners, parts[owners, slots])), (players, parts.max() + 2))
    return sparse.hstack([sparse.eye_array(players, dtype=np.float32), shared], format="csr")


def _pick(option: str, name: str, choices: dict[str, Any]) -> Any:
    if name not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}, not '{name}'")
    return choices[name]
