"""Interventions. Each is a value that names its site, and leaves nothing on the network."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from mazelens.engine.activations import (
    LARGEST,
    Activations,
    Numbers,
    as_activations,
    as_channels,
    check_channels,
    like,
    own_numbers,
    own_tensor,
    per_channel,
)
from mazelens.engine.scenes import Scenes
from mazelens.engine.sites import PAPER_LAYER, cells_across, position, shape_at
from mazelens.engine.split import Frames, joined
from mazelens.engine.stock import Snapshot
from mazelens.errors import InputError, whole_number
from mazelens.world.grid import FACINGS, Cell, Square, as_square, as_squares, cell_of, cells_of
from mazelens.world.maze import Maze, as_maze


@dataclass(frozen=True, eq=False)
class Edit:
    """`h -> keep * h + add`, on these channels and at this cell; None stands for all.

    `keep` and `add` broadcast over (frames, channels, rows, columns) of the part touched. If they
    have several frames, those go with the squares that a field is asked for, in order.
    """

    layer: str
    keep: float | Tensor = 1.0
    add: float | Tensor = 0.0
    channels: tuple[int, ...] | None = None
    cell: Cell | None = None

    def __post_init__(self) -> None:
        position(self.layer)
        own: dict[str, Any] = {
            term: own_numbers(getattr(self, term), f"An edit's {term}", LARGEST**2)
            for term in ("keep", "add")
        }
        if self.channels is not None:
            own["channels"] = as_channels(self.channels)
        if self.cell is not None:
            what, last = f"A cell's row or column at {self.layer}", cells_across(self.layer) - 1
            own["cell"] = tuple(whole_number(index, what, 0, last) for index in self.cell)
            if len(own["cell"]) != 2:
                raise InputError(f"A cell is (row, col), not {self.cell!r}.")
        vars(self).update(own)

    @property
    def key(self) -> Hashable:
        """Equal for edits that are sure to act alike. Whole maps count by identity."""
        terms = [
            x
            if not isinstance(x, Tensor)
            else (x.shape, *x.ravel().tolist())
            if self.cell
            else id(x)
            for x in (self.keep, self.add)
        ]
        return self.layer, *terms, self.channels, self.cell

    @property
    def rows(self) -> int:
        """How many frames it is made for, or 1 if it is the same for all."""
        return max(map(self._rows_of, (self.keep, self.add)))

    def __call__(self, hidden: Tensor, frames: Frames | None = None) -> Tensor:
        """An edited copy of (frames, channels, rows, columns) activations."""
        if self.cell is None:
            return self.on_touched(hidden, frames)
        row, col = self.cell
        edited = hidden.clone()
        edited[..., row, col] = self.on_touched(hidden[..., row, col, None, None], frames)[
            ..., 0, 0
        ]
        return edited

    def on_touched(self, hidden: Tensor, frames: Frames | None = None) -> Tensor:
        """The edit, given just the cells that it touches."""
        if self.channels is None:
            return self._affine(hidden, frames)
        _check_channels(self.channels, hidden, self.layer)
        edited = hidden.clone()
        edited[:, self.channels] = self._affine(hidden[:, self.channels], frames)
        return edited

    def _rows_of(self, term: float | Tensor) -> int:
        by_frame = isinstance(term, Tensor) and term.ndim > len(shape_at(self.layer))
        return len(torch.as_tensor(term)) if by_frame else 1

    def _affine(self, part: Tensor, frames: Frames | None) -> Tensor:
        terms = [like(x, part) for x in (self.keep, self.add)]
        keep, add = (x[frames.rows] if frames and self._rows_of(x) > 1 else x for x in terms)
        for term in (keep, add):
            sizes = zip(term.shape[::-1], part.shape[::-1], strict=False)
            if term.ndim > part.ndim or any(size not in (1, fits) for size, fits in sizes):
                raise InputError(
                    f"An edit of shape {tuple(term.shape)} does not fit activations of shape "
                    f"{tuple(part.shape[1:])} at {self.layer}."
                )
        return (part * keep).add_(add)


@dataclass(frozen=True, eq=False)
class Rewrite:
    """An edit that shortcuts cannot look inside. `function` must leave its argument as it is."""

    layer: str
    function: Callable[[Tensor, Frames | None], Tensor]
    key = property(id)
    cell = None
    rows = 1

    def __post_init__(self) -> None:
        position(self.layer)

    def __call__(self, hidden: Tensor, frames: Frames | None = None) -> Tensor:
        return self.function(hidden, frames)

    def __repr__(self) -> str:
        maker = getattr(self.function, "__qualname__", "Rewrite").split(".")[0]
        return f"<{maker} at {self.layer}>"


AnyEdit = Edit | Rewrite


class Edits(tuple[AnyEdit, ...]):
    """Several edits that go wherever one does."""


class Frame(NamedTuple):
    maze: Maze
    square: Square
    facing: str


def add(vector: Activations) -> Edit:
    """Add a steering vector, wherever the mouse is."""
    return Edit(as_activations(vector).layer, add=vector.values)


def add_at(square: Square, direction: Numbers, layer: str = PAPER_LAYER) -> Edit:
    """Add a vector over channels, in the cell over `square`."""
    if (vector := own_tensor(direction, "The direction", LARGEST)).ndim != 1:
        raise InputError(f"A direction has one number a channel, not shape {tuple(vector.shape)}.")
    return Edit(layer, add=vector[:, None, None], cell=_cell_over(square, layer))


def set_at(
    square: Square, channels: Iterable[int], value: Numbers, layer: str = PAPER_LAYER
) -> Edit:
    """Set the cell over `square`, which may be a wall, to `value` in each of `channels`."""
    cell, chosen = _cell_over(square, layer), as_channels(channels)
    return Edit(layer, 0.0, per_channel(value, "The value", chosen, layer), chosen, cell)


def replace(channels: Iterable[int], donor: Activations, blend: Numbers = 1.0) -> Edit:
    """Swap whole channels for the donor's. A `blend` of 0 keeps the original, 1 none of it."""
    chosen = as_channels(channels, len(as_activations(donor).values))
    share = per_channel(blend, "The blend", chosen, donor.layer)
    lent = like(share, donor.values) * donor.values[list(chosen)]
    return Edit(donor.layer, 1 - share, lent, chosen)


def scale(channels: Iterable[int], factor: Numbers, layer: str = PAPER_LAYER) -> Edit:
    """Multiply whole channels. A factor of 0 ablates them."""
    chosen = as_channels(channels)
    return Edit(layer, per_channel(factor, "The factor", chosen, layer), channels=chosen)


def project_out(directions: Numbers, layer: str = PAPER_LAYER) -> Rewrite:
    """In every cell, remove the part along a (channels,) direction, or (how many, channels)."""
    along = _projection(directions, layer)
    return Rewrite(layer, lambda hidden, _: hidden - along(hidden))


def apply(
    function: Callable[..., Tensor], layer: str = PAPER_LAYER, *, with_frame: bool = False
) -> Rewrite:
    """Any function of a batch of activations, which it may change in place.

    Its batches hold one frame each, so that no result depends on how the engine groups them.
    `with_frame` passes a second argument, with that frame's `maze`, `square` and `facing`.
    """
    if not callable(function):
        raise InputError(f"apply takes a function of activations, not {type(function).__name__}.")

    def on_each(hidden: Tensor, frames: Frames | None) -> Tensor:
        extras = [[frame] for frame in _known(frames)] if with_frame else [[]] * len(hidden)
        results = []
        for one, extra in zip(hidden.split(1), extras, strict=False):
            result = function(one.clone(), *extra)
            if not isinstance(result, Tensor) or result.shape != one.shape:
                raise InputError(
                    f"The function at {layer} must return a tensor of the shape that it is given, "
                    f"{tuple(one.shape)}, not {getattr(result, 'shape', result)!r:.60}."
                )
            results.append(torch.empty_like(one).copy_(result))
        return joined(results or [hidden])

    return Rewrite(layer, on_each)


def patch(
    donor: Maze,
    layer: str = PAPER_LAYER,
    channels: Iterable[int] | None = None,
    squares: Iterable[Square] | None = None,
    directions: Numbers | None = None,
) -> Rewrite:
    """Take a part of the activations from `donor`, with its mouse on the same square and facing.

    The part is the cells over `squares`, in `channels` or along `directions`; None stands for all.
    The donor is not edited, and where it has a wall its mouse stands on top.
    """
    if channels is not None and directions is not None:
        raise InputError("patch takes channels or directions, not both.")
    lender = _Lender(as_maze(donor), layer)
    chosen = None if channels is None else as_channels(channels)
    along = None if directions is None else _projection(directions, layer)
    cells = torch.ones(shape_at(layer)[1:], dtype=torch.bool)
    if squares is not None:
        side, cells = cells_across(layer), ~cells
        for cell in {cell for square in as_squares(squares) for cell in cells_of(square, side)}:
            cells[cell] = True

    def take(hidden: Tensor, frames: Frames | None) -> Tensor:
        lent = lender.activations(frames)
        taken = cells.repeat(hidden.shape[1], *[1] * cells.ndim)
        if chosen is not None:
            _check_channels(chosen, hidden, layer)
            taken[np.setdiff1d(range(len(taken)), chosen)] = False
        source = lent if along is None else hidden + along(lent - hidden)
        return torch.empty_like(hidden).copy_(source.where(taken.to(hidden.device), hidden))

    return Rewrite(layer, take)


def as_edits(edits: Any, frames: int | None = None) -> tuple[AnyEdit, ...]:
    """One edit or several, checked. `frames` is how many they are for, if those have an order."""
    several = isinstance(edits, Iterable) and not isinstance(edits, str | Tensor | np.ndarray)
    given = edits if several else (edits,)
    checked = tuple(one for part in given for one in (part if isinstance(part, Edits) else [part]))
    for edit in checked:
        if not isinstance(edit, AnyEdit):
            hint = ": write *edits to pass several" if isinstance(edit, Iterable) else ""
            kind = type(edit).__name__
            raise InputError(f"Expected an edit, such as add(vector), not {kind}{hint}.")
        if edit.rows not in (1, frames):
            here = f"{frames} squares" if frames is not None else "frames in no set order"
            raise InputError(
                f"This edit has a row for each of {edit.rows} frames, but here are {here}. "
                "apply(function, with_frame=True) is told each frame's square."
            )
    return checked


def sites_of(edits: Sequence[AnyEdit]) -> list[str]:
    return [edit.layer for edit in edits]


class _Lender:
    """A donor maze's activations, by the shortcut for whichever network asks."""

    def __init__(self, maze: Maze, layer: str) -> None:
        self.maze, self.layer = maze, layer
        self.kept: tuple[Snapshot, Scenes] | None = None

    def activations(self, frames: Frames | None) -> Tensor:
        _, squares, facings = zip(*_known(frames), strict=True)
        assert frames is not None
        if not self.kept or self.kept[0].policy is not frames.policy or not self.kept[0].holds():
            scenes = Scenes(frames.policy, self.layer, capacity=1)
            scenes.load([0], [self.maze])
            self.kept = Snapshot(frames.policy, scenes.windowed), scenes
        return self.kept[1].activations([0] * len(squares), squares, [*map(FACINGS.index, facings)])


def _known(frames: Frames | None) -> list[Frame]:
    if frames is None or frames.states is None:
        raise InputError("This edit must know where the mouse is: give it to a trace or to play.")
    states = zip(frames.mazes, frames.states.tolist(), strict=True)
    return [Frame(maze, (row, col), FACINGS[right]) for maze, (row, col, right) in states]


def _projection(directions: Any, layer: str) -> Callable[[Tensor], Tensor]:
    """Onto the span of the directions, which need be neither orthogonal nor of length one."""
    if isinstance(directions, Activations) and directions.layer != layer:
        raise InputError(f"This direction is from {directions.layer}, so give that as the layer.")
    rows = torch.atleast_2d(own_tensor(directions, "A direction")).double()
    if rows.ndim != 2 or not rows.numel() or not rows.any(1).all():
        raise InputError(
            "Directions must have shape (channels,) or (how many, channels), and none may be zero; "
            f"these have shape {tuple(rows.shape)}."
        )
    rows = rows / rows.norm(dim=1, keepdim=True)
    dual = torch.linalg.pinv(rows, rtol=1e-5)

    def along(hidden: Tensor) -> Tensor:
        if rows.shape[1] != hidden.shape[1]:
            raise InputError(
                f"A direction at {layer} has {hidden.shape[1]} numbers, one for each channel, "
                f"not {rows.shape[1]}. Several directions go in rows."
            )
        return (hidden.movedim(1, -1) @ dual.to(hidden) @ rows.to(hidden)).movedim(-1, 1)

    return along


def _cell_over(square: Square, layer: str) -> Cell:
    return cell_of(as_square(square, "The target"), cells_across(layer))


def _check_channels(channels: Sequence[int], hidden: Tensor, layer: str) -> None:
    check_channels(channels, hidden.shape[1], f"A channel at {layer}")
