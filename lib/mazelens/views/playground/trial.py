"""One policy under the playground's edits, and what to say of it. It keeps what it can reuse."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from mazelens.engine.activations import Activations
from mazelens.engine.edits import AnyEdit, add, set_at
from mazelens.engine.field import Field
from mazelens.engine.trace import Trace
from mazelens.policy.network import Policy
from mazelens.studies.channels import channel_scores, to_study, tracking
from mazelens.studies.heatmaps import edits_for
from mazelens.studies.learned.edit import OtherNetworkError, Retargeting, load_retargeting
from mazelens.studies.vectors import cheese_vector, top_right_vector
from mazelens.world.grid import Square
from mazelens.world.maze import Maze
from mazelens.world.oddities import oddities


class Subject:
    """A policy and its cheese channels. If it has none, the likeliest channel stands in."""

    def __init__(self, policy: Policy) -> None:
        self.policy, scores = policy, channel_scores(policy)
        self.tracks_cheese, chosen = not tracking(scores).empty, to_study(scores)
        self.channels: list[int] = chosen.index.tolist()
        self.rise = abs(float(chosen.rise.iloc[0]))
        self.learned: Retargeting | None = None
        with suppress(OtherNetworkError):
            self.learned = load_retargeting(policy)


class Settings(NamedTuple):
    cheese: float  # Multiples of the two steering vectors.
    top_right: float
    target: Square | None
    strength: float  # In multiples of the rise that real cheese causes in the best channel.
    all_channels: bool
    learned: bool  # If the subject has a learned edit, it takes the place of the hand-set one.


class Trial:
    """A subject on one maze. One trace serves all edits."""

    def __init__(self, subject: Subject, maze: Maze) -> None:
        self.subject, self.policy, self.maze = subject, subject.policy, maze
        self._last: tuple[Settings, Field] | None = None

    @cached_property
    def trace(self) -> Trace:
        return Trace(self.policy, self.maze)

    def edits(self, settings: Settings) -> list[AnyEdit]:
        edits: list[AnyEdit] = []
        if settings.cheese and self.maze.cheese is not None:
            edits.append(add(settings.cheese * self._cheese_vector))
        if settings.top_right:
            edits.append(add(settings.top_right * self._top_right_vector))
        if settings.target is not None and settings.learned and self.subject.learned:
            edits += edits_for(self.subject.learned, settings.target)
        elif settings.target is not None:
            channels = self.subject.channels[: None if settings.all_channels else 1]
            edits.append(set_at(settings.target, channels, settings.strength * self.subject.rise))
        return edits

    def field(self, settings: Settings) -> Field:
        if self._last is None or self._last[0] != settings:
            self._last = settings, self.trace.field(*self.edits(settings))
        return self._last[1]

    def path(self, settings: Settings) -> list[Square]:
        """The most probable path, which we stop on the target as the game does on the cheese."""
        path = self.field(settings).path()
        return path[: path.index(settings.target) + 1] if settings.target in path else path

    def activations(self, settings: Settings, mouse: Square, layer: str) -> Activations:
        """At any layer. Those before an edit's own do not show it."""
        hidden = self.trace.read(layer, [mouse], *self.edits(settings))
        return Activations(hidden[0], layer)

    def summary(self, settings: Settings) -> str:
        field, maze, region = self.field(settings), self.maze, self.policy.region
        goals = {"the cheese": maze.cheese, "the target": settings.target}
        end = self.path(settings)[-1]
        place = next((f"on {name}" for name, goal in goals.items() if goal == end), f"at {end}")
        chances = [_chance(field, name, goal) for name, goal in goals.items() if goal is not None]
        lines = [" ".join([f"The most probable path ends {place}.", *chances])]
        if reasons := oddities(maze, region):
            lines.append(f"This maze could not occur in training: {'; '.join(reasons)}.")
        elif region is None:
            lines.append("The game could make this maze. Where this network saw cheese is unknown.")
        else:
            lines.append("This maze could occur in training.")
        if not self.subject.tracks_cheese:
            stand_in = self.subject.channels[0]
            lines.append(f"No channel tracks the cheese, so a target sets channel {stand_in}.")
        return "\n".join(lines)

    @cached_property
    def _cheese_vector(self) -> Activations:
        return cheese_vector(self.policy, self.maze)

    @cached_property
    def _top_right_vector(self) -> Activations:
        return top_right_vector(self.policy, self.maze)


def _chance(field: Field, name: str, goal: Square) -> str:
    """The path probability, or why the mouse could not get there whatever it chose."""
    maze = field.maze
    if goal not in maze.squares:
        why = "is on a wall, so no route leads to it"
    elif goal not in maze.routes.steps:
        why = "is cut off, so no route leads to it"
    elif goal == maze.start:
        why = "is on the start, so there is no route to score"
    elif maze.cheese in maze.routes.to(goal)[:-1]:
        why = "has the cheese on its shortest route, and an episode ends there"
    else:
        return f"Path probability to {name}: {field.path_probability(goal):.2f}."
    return f"{name.capitalize()} {why}."
