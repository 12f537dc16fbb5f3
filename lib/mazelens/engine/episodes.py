"""Playing the game: sampled episodes, and the exact chance that one ends on the cheese."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, count, islice
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from mazelens.engine import split
from mazelens.engine.edits import AnyEdit, as_edits, sites_of
from mazelens.engine.scenes import LAST_WINDOWED, Scenes
from mazelens.engine.sites import earliest
from mazelens.engine.stock import Snapshot, stock_until
from mazelens.engine.trace import Trace
from mazelens.errors import InputError, whole_number
from mazelens.policy.network import Policy
from mazelens.world.grid import FACINGS, MAX_SEED, MOVES, Square, facing_index, turn
from mazelens.world.maze import Maze, as_maze

PAPER_STEPS = 256  # Where the paper cuts an episode off; the game itself does so at 500.
MAX_STEPS = 10_000

State = tuple[Square, str]  # The mouse's square, and the way it faces.


@dataclass(frozen=True)
class Episode:
    maze: Maze
    squares: list[Square]  # The start, then the mouse's square after each move.
    moves: list[int]
    edits: tuple[AnyEdit, ...] | None = field(default=(), compare=False)

    @property
    def facings(self) -> list[str]:
        """Which way the mouse faces on each of `squares`."""
        return list(accumulate(self.moves, turn, initial="left"))

    @property
    def reached_cheese(self) -> bool:
        return self.squares[-1] == self.maze.cheese

    def __getstate__(self) -> dict[str, Any]:
        """Saved without its edits, which may be functions."""
        return vars(self) | {"edits": None}

    def __repr__(self) -> str:
        end = "the cheese" if self.reached_cheese else self.squares[-1]
        return f"<Episode of {len(self.moves)} steps to {end} in {self.maze!r}>"

    def _repr_png_(self) -> bytes:
        from mazelens.views import mazes, results

        return mazes.as_png(results.draw_episode, self)


def play(
    policy: Policy,
    mazes: Iterable[Maze],
    *edits: AnyEdit,
    seeds: Iterable[int] | None = None,
    max_steps: int = PAPER_STEPS,
) -> Iterator[Episode]:
    """One sampled episode per maze, in order. Each draws from its own seed: 0, 1, ... by default.

    Episodes run side by side. Each walks on the frames seen so far in its maze, and waits at a
    new one for the next batch. At most 64 mazes are held at once, or 1,024 on a GPU.
    """
    max_steps = whole_number(max_steps, "max_steps", 0, MAX_STEPS)
    if not isinstance(mazes, Iterable):
        raise InputError("play takes a list of mazes; for one, write play(policy, [maze]).")
    if seeds is not None and not isinstance(seeds, Iterable):
        raise InputError(f"seeds is a list, with one for each maze: write seeds=[{seeds!r}].")
    edits = as_edits(edits)
    seen = WeakValueDictionary[Maze, _Seen]()  # Kept for as long as a walk in that maze is.
    walks = (
        _Walk(
            Episode(maze, [maze.start], [], edits), seed, max_steps, seen.setdefault(maze, _Seen())
        )
        for maze, seed in _seeded(mazes, seeds)
    )
    return _side_by_side(Snapshot(policy), walks, edits)


def reach_probability(
    policy: Policy, maze: Maze, *edits: AnyEdit, max_steps: int = PAPER_STEPS
) -> float:
    """The exact probability of reaching the cheese, from the Markov chain on (square, facing)."""
    max_steps = whole_number(max_steps, "max_steps", 0, MAX_STEPS)
    trace = Trace(policy, maze, earliest(LAST_WINDOWED, *sites_of(as_edits(edits))))
    if maze.cheese is None:
        raise InputError("This maze has no cheese to reach.")
    states = [(square, facing) for facing in FACINGS for square in trace.squares]
    moves = np.concatenate([trace.field(*edits, facing=f).probabilities for f in FACINGS])
    numbers, cheese = {state: number for number, state in enumerate(states)}, len(states)
    successors = [
        numbers.get((maze.step(square, move), turn(facing, move)), cheese)
        for square, facing in states
        for move in range(len(MOVES))
    ]
    mass: np.ndarray = np.zeros(len(states))
    reached = 0.0
    mass[numbers[maze.start, "left"]] = 1
    for _ in range(max_steps):
        flow = np.bincount(successors, (mass[:, None] * moves).ravel(), minlength=cheese + 1)
        mass, reached = flow[:cheese], reached + flow[cheese]
    return min(float(reached), 1.0)


def _seeded(mazes: Iterable[Maze], seeds: Iterable[int] | None) -> Iterator[tuple[Maze, int]]:
    stream = count() if seeds is None else iter(seeds)
    for maze in mazes:
        if (seed := next(stream, None)) is None:
            raise InputError("There are more mazes than seeds: give one seed for each maze.")
        yield as_maze(maze), seed
    if seeds is not None and next(stream, None) is not None:
        raise InputError("There are more seeds than mazes: to replay a maze, give [maze] * n.")


class _Seen(dict[State, list[float]]):
    """For the frames of one maze that have been evaluated: the draws at which the move changes."""


class _Walk:
    """An episode under way."""

    def __init__(self, episode: Episode, seed: int, max_steps: int, seen: _Seen) -> None:
        rng = np.random.default_rng(whole_number(seed, "An episode's seed", 0, MAX_SEED))
        self.episode, self.seen = episode, seen
        self.draws = rng.random(max_steps).tolist()
        self.state = episode.maze.start, "left"

    @property
    def over(self) -> bool:
        return self.episode.reached_cheese or len(self.episode.moves) == len(self.draws)

    def advance(self) -> None:
        """Walk until the next unseen frame."""
        while self.state in self.seen and not self.over:
            move = bisect(self.seen[self.state], self.draws[len(self.episode.moves)])
            square, facing = self.state
            self.state = self.episode.maze.step(square, move), turn(facing, move)
            self.episode.moves.append(move)
            self.episode.squares.append(self.state[0])


class _Table:
    """Fills in the policy's moves for the walks in `capacity` numbered slots."""

    def __init__(self, policy: Policy, edits: tuple[AnyEdit, ...], capacity: int) -> None:
        self.policy, self.edits, self.capacity = policy, edits, capacity
        self.layer = stock_until(policy, earliest(LAST_WINDOWED, *sites_of(edits)))
        self.scenes = Scenes(policy, self.layer, capacity)

    def learn(self, active: dict[int, _Walk]) -> None:
        """Evaluate, once each, the frames at which these walks wait."""
        waiting = {(w.episode.maze, w.state): slot for slot, w in active.items()}
        states = np.array([(*square, facing_index(facing)) for _, (square, facing) in waiting])
        slots, mazes = list(waiting.values()), [maze for maze, _ in waiting]
        frames = split.Frames(self.policy, np.arange(len(states)), mazes, states)
        with split.without_gradients():
            hidden = self.scenes.activations(slots, states[:, :2], states[:, 2])
            run = split.run(self.policy, hidden, self.edits, start=self.layer, frames=frames)
        for slot, probabilities in zip(slots, split.probabilities(run["logits"]), strict=True):
            active[slot].seen[active[slot].state] = probabilities.cumsum()[:-1].tolist()


def _side_by_side(
    network: Snapshot, walks: Iterator[_Walk], edits: tuple[AnyEdit, ...]
) -> Iterator[Episode]:
    fresh = list(islice(walks, 2 * split.batch_size(network.policy)))
    _require_unchanged(network)
    # A slot takes megabytes, so a short list of mazes gets only as many as it needs.
    free = list(range(len(fresh)))
    table = _Table(network.policy, edits, len(free))
    active: dict[int, _Walk] = {}  # By slot.
    unreported: list[_Walk] = []
    while active or fresh:
        if fresh:
            table.scenes.load(free[: len(fresh)], [walk.episode.maze for walk in fresh])
            active.update(zip(free, fresh, strict=False))
            unreported += fresh
        for walk in fresh:
            walk.advance()
        if waiting := {slot: walk for slot, walk in active.items() if not walk.over}:
            table.learn(waiting)
        for slot, walk in list(active.items()):
            walk.advance()
            if walk.over:
                del active[slot]
        away = unreported[0].over  # Whether the caller gets a turn before the next batch.
        while unreported and unreported[0].over:
            yield unreported.pop(0).episode
        free = [slot for slot in range(table.capacity) if slot not in active]
        fresh = list(islice(walks, len(free)))
        if away and (active or fresh):
            _require_unchanged(network)


def _require_unchanged(network: Snapshot) -> None:
    """Episodes are played as they are asked for, and all must be by the network that `play` saw."""
    if not network.holds():
        raise InputError(
            "The policy's hooks, modules or weights have changed since play was called. "
            "Write list(play(...)) to finish the episodes first."
        )
