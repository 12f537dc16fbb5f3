"""Retargeting by hand: choosing channels, a strength and a control, and sweeping over mazes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mazelens.engine.edits import Edit, set_at
from mazelens.engine.trace import Trace
from mazelens.errors import InputError
from mazelens.policy.network import Policy
from mazelens.progress import progress
from mazelens.studies.heatmaps import heatmap, targets_of
from mazelens.world.grid import Square
from mazelens.world.levels import seeds_of_size
from mazelens.world.maze import Maze

MULTIPLES = (0.5, 1, 2, 4, 8, 16, 32)  # Of the rise that real cheese causes in the best channel.
FIRST_TUNING_SEED = 1200  # No scored experiment uses these levels.
CONTROL_DRAWS = 19  # An ordinary channel comes first among itself and these one time in twenty.
BANDS = (range(10), range(10, 20), range(20, 30), range(30, 40), range(40, 51))  # Of detours.


@dataclass(frozen=True)
class Dial:
    """The paper's edit: in these channels, set the cell over the target to this value."""

    channels: Sequence[int]
    value: float

    def __post_init__(self) -> None:
        # So that equal dials hash alike, and a result can be kept under its dial.
        object.__setattr__(self, "channels", tuple(self.channels))

    def __call__(self, target: Square) -> Edit:
        return set_at(target, self.channels, self.value)


class Tuning(NamedTuple):
    """The paper's three sets of channels, "best", "effective" and "all", and their evidence."""

    dials: dict[str, Dial]
    doses: dict[str, pd.DataFrame]  # Each set's `Tuner.doses`.
    gains: pd.Series  # By channel: what it adds to the path probability, alone and at best's value.


def tuning_seeds(how_many: int = 6, smallest: int = 11, largest: int = 15) -> list[int]:
    return seeds_of_size(smallest, largest, how_many, FIRST_TUNING_SEED)


def sweep(
    policy: Policy,
    seeds: Iterable[int],
    heatmaps: Callable[[Trace], Mapping[str, pd.DataFrame] | Mapping[float, pd.DataFrame]],
) -> pd.DataFrame:
    """Gather `heatmaps(trace)` over levels, with the cheese removed: one row per target.

    To a heatmap's columns it adds seed, condition, size, and `detour` (see `detours`).
    """
    tables = []
    for seed in progress(seeds, "Heatmaps"):
        maze = Maze.from_seed(seed).with_cheese(None)
        table = pd.concat(heatmaps(Trace(policy, maze)), names=["condition"]).reset_index(0)
        detour = list(map(detours(maze).get, zip(table.row, table.col, strict=True)))
        tables.append(table.assign(seed=seed, size=maze.size, detour=detour))
    return pd.concat(tables, ignore_index=True)


class Tuner:
    """Tries dials on these levels, with the cheese removed, and none of them twice.

    It keeps the levels' traces, which take about 70 MB each at 13x13.
    """

    def __init__(self, policy: Policy, seeds: Iterable[int]) -> None:
        self._traces = {s: Trace(policy, Maze.from_seed(s).with_cheese(None)) for s in seeds}
        self._tried: dict[Dial | None, pd.DataFrame] = {}
        if not self._traces:
            raise InputError("Tuning needs at least one level.")

    def heatmaps(self, dial: Dial | None) -> pd.DataFrame:
        """A row for each target of each level. Its `condition` is the dial's value, or 0."""
        if dial not in self._tried:
            maps = [heatmap(trace, dial).assign(seed=seed) for seed, trace in self._traces.items()]
            value = dial.value if dial else 0
            self._tried[dial] = pd.concat(maps, ignore_index=True).assign(condition=value)
        return self._tried[dial]

    def score(self, dial: Dial | None) -> float:
        return float(mean_path_probability(self.heatmaps(dial)).iloc[0])

    def doses(self, channels: Sequence[int], rise: float) -> pd.DataFrame:
        """Heatmaps at `MULTIPLES` of `rise`: from the middle one, uphill until the score falls."""
        dials = [Dial(channels, multiple * rise) for multiple in MULTIPLES]
        tried = {top := len(dials) // 2}
        for step in (1, -1):
            while 0 <= (ahead := top + step) < len(dials):
                tried.add(ahead)
                if self.score(dials[ahead]) <= self.score(dials[top]):
                    break
                top = ahead
        return pd.concat([self.heatmaps(dials[n]) for n in sorted(tried)], ignore_index=True)

    def dial(self, channels: Sequence[int], rise: float) -> Dial:
        """These channels, with the value that steers best."""
        return Dial(channels, float(mean_path_probability(self.doses(channels, rise)).idxmax()))

    def sets(self, channels: Sequence[int], rise: float) -> Tuning:
        """A dial for each of the paper's sets of `channels`, which come best first."""
        value = self.dial(channels[:1], rise).value
        alone = {c: self.score(Dial([c], value)) for c in progress(channels, "Tuning")}
        gains = pd.Series(alone) - self.score(None)
        sets = {"best": channels[:1], "effective": effective(gains), "all": channels}
        return Tuning(
            {name: self.dial(chosen, rise) for name, chosen in sets.items()},
            {name: self.doses(chosen, rise) for name, chosen in sets.items()},
            gains.rename("gain").rename_axis("channel"),
        )

    def control(self, dial: Dial, others: Sequence[int], draws: int = CONTROL_DRAWS) -> Dial:
        """The dial's value in as many of the `others`: the random draw that steers best.

        Half of all channels would beat an average one, so a control must be the strongest.
        """
        rng, size = np.random.default_rng(0), len(dial.channels)
        if len(others := sorted(others)) < size:
            raise InputError(f"A control needs {size} other channels, and there are {len(others)}.")
        deck: list[int] = []
        while len(deck) < draws * size:  # Dealt, so that no channel repeats before it must.
            deck += rng.permutation(others)[: len(others) // size * size].tolist()
        rivals = [Dial(sorted(deck[n * size : (n + 1) * size]), dial.value) for n in range(draws)]
        samples = [(trace, near_and_far(trace.maze)) for trace in self._traces.values()]

        def score(rival: Dial) -> float:
            return sum(heatmap(trace, rival, few).path_probability.mean() for trace, few in samples)

        return max(progress(rivals, "Controls"), key=score)


def effective(gains: pd.Series) -> list[int]:
    """The channels that gain at least half as much as any does; the top one if none gains."""
    return gains.index[gains >= min(gains.max() / 2, gains.max())].tolist()


def mean_path_probability(table: pd.DataFrame) -> pd.Series:
    """By condition: the mean within each maze, and then over mazes."""
    return table.groupby(["condition", "seed"]).path_probability.mean().groupby("condition").mean()


def detours(maze: Maze) -> dict[Square, int]:
    """For each square, how many squares of its route lie off the path from start to corner."""
    detour = dict.fromkeys(maze.routes.to(maze.corner), 0)
    for square, previous in maze.routes.previous.items():  # Nearest first.
        detour.setdefault(square, detour[previous] + 1)
    return detour


def sample(targets: Sequence[Square], how_many: int) -> list[Square]:
    """A random few of these targets, or all if they are fewer. It is the same few each time."""
    order = np.random.default_rng([len(targets), *np.ravel(targets)]).permutation(len(targets))
    return [targets[number] for number in sorted(order[:how_many])]


def near_and_far(maze: Maze, per_band: int = 2) -> list[Square]:
    """A fixed sample of targets from each of the `BANDS` of detours that the maze has."""
    detour, targets = detours(maze), targets_of(maze)
    bands = [[target for target in targets if detour[target] in band] for band in BANDS]
    return [target for band in bands for target in sample(band, per_band)]
