"""The learning curve."""

import logging
from itertools import groupby
from typing import NamedTuple

from fewgram.files import StrPath

LEAST_GAIN = 0.02
"""In nats a frame. A model stops growing when the held-out speakers gain less."""


class Step(NamedTuple):
    """Scores are in nats a frame, and higher is better. They compare only within a stage."""

    stage: str
    training: float
    held_out: float | None

    @property
    def score(self) -> float:
        return self.training if self.held_out is None else self.held_out


def record(curve: list[Step], step: Step, detail: str) -> None:
    curve.append(step)
    tested = "" if step.held_out is None else f", held out {step.held_out:.2f}"
    logging.getLogger(__name__).info(f"{step.stage}, {detail}: training {step.training:.2f}{tested}")


def draw(curve: list[Step], path: StrPath) -> None:
    """A panel for each stage."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    stages = {stage: list(steps) for stage, steps in groupby(curve, lambda step: step.stage)}
    figure = Figure((4 * len(stages), 3.2), layout="constrained")
    for panel, (stage, steps) in zip(
        figure.subplots(1, len(stages), squeeze=False)[0], stages.items(), strict=True
    ):
        panel.plot(range(1, len(steps) + 1), [step.training for step in steps], ".-", label="training")
        if tested := [step.held_out for step in steps if step.held_out is not None]:
            panel.plot(range(1, len(tested) + 1), tested, ".-", label="held out")
        panel.set(title=stage, xlabel="pass", ylabel="nats a frame")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.legend()
    figure.savefig(path)
