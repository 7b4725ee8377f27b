"""How far each kind of source is trusted, before any real sentence says otherwise."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fewgram.arrays import Doubles

Role = Literal["grammar", "text", "generalized", "background", "words"]

_LEVEL = {"grammar": 0.0, "text": -0.5, "generalized": -0.5, "background": -1.5, "words": -2.0}


def usual_weights(roles: Sequence[Role], order: int) -> Doubles:
    weights = np.zeros((len(roles), order, 2, 4))
    for index, role in enumerate(roles):
        weights[index, :, :, 0] = _LEVEL[role] - np.log(roles.count(role))
        weights[index, 1:, 0, 1] = 0.7
        weights[index, 0, 1, 0] -= 4
    return weights
