"""Drawing mazes, and what goes on them. The x axis is the column and the y axis the row."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize, TwoSlopeNorm, to_rgba
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from mazelens.engine.field import Field
from mazelens.errors import InputError
from mazelens.views.arguments import on_axes
from mazelens.views.legends import ARROWS, SYMBOLS
from mazelens.views.style import AZURE, FLOOR, SCARLET, SKY, STYLE, WALL
from mazelens.world.grid import PIXELS, STAY, STEPS, WORLD, Square
from mazelens.world.maze import Maze

HEAT = LinearSegmentedColormap.from_list("heat", [FLOOR, SCARLET])
SIGNED_HEAT = LinearSegmentedColormap.from_list("signed heat", [AZURE, FLOOR, SCARLET])
# Clear at zero, so that the maze shows through.
_WARM, _COOL = ([to_rgba(colour, 0), to_rgba(colour, 0.92)] for colour in (SCARLET, AZURE))
GLOW = LinearSegmentedColormap.from_list("glow", _WARM)
SIGNED_GLOW = LinearSegmentedColormap.from_list(
    "signed glow", list(zip([0, 0.5, 0.5, 1], _COOL[::-1] + _WARM, strict=True)), 255
)

_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)])


def panels(rows: int = 1, columns: int = 1, inches: float = 2.9) -> tuple[Figure, list[Axes]]:
    """A figure with room for mazes `inches` wide and a legend, and its axes as a flat list."""
    figsize = max(columns * inches, 4.6), rows * (inches + 0.2) + 0.6
    fig, axes = plt.subplots(rows, columns, figsize=figsize, squeeze=False, layout="compressed")
    return fig, list(axes.flat)


@on_axes
def draw_maze(maze: Maze, ax: Axes, title: str | None = None, *, margin: bool = False) -> None:
    """Walls, floor and cheese. With `margin`, the whole 25x25 world."""
    span = range(WORLD) if margin else maze.span
    limits = span[0] - 0.7, span[-1] + 0.7
    if (ax.get_xlim(), ax.get_ylim()) != (limits, limits):  # A widget's axes are set up already.
        ticks = [span[0], span[len(span) // 2], span[-1]]
        ax.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks, xlabel="col", ylabel="row")
        ax.set(aspect="equal", facecolor=WALL)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    # One path for the whole floor, so that no seams show between squares.
    floor = Path.make_compound_path_from_polys(_xy(maze.squares)[:, None] + _SQUARE[:4])
    ax.add_artist(PathPatch(floor, facecolor=FLOOR, linewidth=0))
    mark(ax, "cheese", maze.cheese)
    if title is not None:
        ax.set_title(title, parse_math=False)


@on_axes
def mark(ax: Axes, symbol: str, square: Sequence[float] | None) -> None:
    """Put one of `SYMBOLS` on a square, if there is one. `legend` will name it."""
    if symbol not in SYMBOLS:
        raise InputError(f"There is no symbol {symbol!r}. Choose from: {', '.join(SYMBOLS)}.")
    if square is not None:
        look = SYMBOLS[symbol].look(6.5) | {"label": symbol, "zorder": 5, "clip_on": False}
        ax.add_line(_ToScale([square], SYMBOLS[symbol].size, **look))


@on_axes
def draw_arrows(ax: Axes, squares: Iterable[Square], arrows: ArrayLike, label: str) -> None:
    """One (up, right) arrow per square, in a colour of `ARROWS`. Length 1 is one square."""
    tails, vectors = _xy(squares), np.asarray(arrows)[:, ::-1]
    length = np.hypot(*vectors.T)[:, None]
    head = np.minimum(0.34, 0.6 * length)
    along = np.hstack([0 * length, length - head, length - head, length])
    across = head * np.array([0.14, 0.14, 0.5, 0])
    along, across = np.hstack([along, along[:, 2::-1]]), np.hstack([across, -across[:, 2::-1]])
    forward = vectors / np.maximum(length, 1e-12)
    sideways = forward[:, ::-1] * (-1, 1)
    outlines = along[..., None] * forward[:, None] + across[..., None] * sideways[:, None]
    shape = Path.make_compound_path_from_polys(tails[:, None] + outlines)
    ax.add_artist(PathPatch(shape, facecolor=ARROWS[label], linewidth=0, label=label, zorder=3))


@on_axes
def draw_field(
    field: Field, ax: Axes, title: str | None = None, *, components: bool = False, **options: bool
) -> None:
    """The maze with its net vectors; with `components`, four arrows to a square instead."""
    draw_maze(field.maze, ax, title, **options)
    parts = field.probabilities.T[:STAY, :, None] * np.array(STEPS)[:STAY, None]
    for arrows in parts if components else [field.arrows]:
        draw_arrows(ax, field.squares, arrows, "net move")


@on_axes
def draw_route(
    ax: Axes, squares: Sequence[Square], label: str = "most probable path", colour: str = ""
) -> None:
    look: dict[str, Any] = {"solid_capstyle": "round", "solid_joinstyle": "round", "alpha": 0.8}
    look |= {"color": colour or SKY, "linewidth": 4, "zorder": 2}
    ax.add_line(_ToScale(squares, 0.5, label=label, **look))


@on_axes
def draw_path(field: Field, ax: Axes, title: str | None = None, **options: bool) -> None:
    """The field, with its most probable path underneath the arrows."""
    draw_field(field, ax, title, **options)
    draw_route(ax, field.path())
    mark(ax, "start", field.maze.start)


@on_axes
def draw_change(before: Field, after: Field, ax: Axes, title: str | None = "Change") -> None:
    """After minus before, on the squares that both have, at the scale of the fields."""
    shared = after.shared_with(before)
    draw_maze(after.maze, ax, title)
    draw_arrows(ax, shared, after.on(shared).arrows - before.on(shared).arrows, "change")


def triptych(before: Field, after: Field, axes: Sequence[Axes], titles: Sequence[str]) -> None:
    draw_path(before, axes[0], titles[0])
    draw_path(after, axes[1], titles[1])
    draw_change(before, after, axes[2])


@on_axes
def draw_heat(
    ax: Axes,
    values: Mapping[Square, float],
    top: float | None = None,
    colours: Colormap | str | None = None,
    *,
    bottom: float | None = None,
) -> ScalarMappable:
    """Colour squares of a drawn maze. Returns what `fig.colorbar` needs.

    The scale runs from 0 to the largest value, or if any is negative, equally far to both sides.
    """
    numbers = np.array([float(value) for _, value in values.items()])
    norm, signed = _scale(numbers, bottom, top)
    outlines = list(_xy(square for square, _ in values.items())[:, None] + _SQUARE)
    tiles = PolyCollection(outlines, cmap=colours or (SIGNED_HEAT if signed else HEAT), norm=norm)
    tiles.set(array=numbers, linewidth=0, antialiased=False, zorder=1.5)
    return ax.add_collection(tiles, autolim=False)


@on_axes
def draw_cells(
    ax: Axes,
    values: ArrayLike,
    top: float | None = None,
    colours: Colormap | str | None = None,
    *,
    bottom: float | None = None,
) -> ScalarMappable:
    """Lay a square map of activations or pixels, top row first, over a drawn maze.

    A map covers the whole world, which `margin=True` shows. The scale is as in `draw_heat`.
    """
    cells = np.array(values.tolist() if hasattr(values, "tolist") else values, float)
    if cells.ndim != 2 or not 0 < cells.shape[0] == cells.shape[1] <= PIXELS:
        raise InputError(
            f"draw_cells takes one square map, up to {PIXELS} wide, not shape {cells.shape}. "
            "Pick a channel, or sum over them."
        )
    norm, signed = _scale(cells, bottom, top)
    image = AxesImage(
        ax,
        cmap=colours or (SIGNED_GLOW if signed else GLOW),
        norm=norm,
        origin="upper",
        extent=(-0.5, WORLD - 0.5, -0.5, WORLD - 0.5),
        interpolation="nearest",
        zorder=1.6,
    )
    image.set_data(cells)
    image.set_clip_path(ax.patch)
    return ax.add_image(image)


def as_png(draw: Callable[[Any, Axes], None], value: Any) -> bytes:
    """The picture with which a value shows itself in a notebook."""
    with matplotlib.style.context(STYLE):
        fig = Figure((4.2, 4.2))
        draw(value, fig.add_subplot())
        fig.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()


def _xy(squares: Iterable[Square]) -> np.ndarray:
    return np.array(list(squares), float).reshape(-1, 2)[:, ::-1]


class _ToScale(Line2D):
    """A route or a symbol `size` squares wide, however large the layout then makes the maze."""

    def __init__(self, squares: Iterable[Any], size: float, **look: Any) -> None:
        super().__init__(*_xy(squares).T, **look)
        self.size = size

    def draw(self, renderer: RendererBase) -> None:
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (self.size, 0)])
        points = (right - left) / renderer.points_to_pixels(1)
        self.set_linewidth(min(points, 12))
        self.set_markersize(np.clip(points, 6.5, 20))
        super().draw(renderer)


def _scale(values: np.ndarray, bottom: float | None, top: float | None) -> tuple[Normalize, bool]:
    """The scale for these values, and whether it has two sides, which then meet at 0."""
    finite = values[np.isfinite(values)]
    if top is None:
        top = float(np.abs(finite).max(initial=0)) or 1.0
    if bottom is None:
        bottom = -top if (finite < 0).any() else 0.0
    if bottom > top:
        raise InputError(f"A colour scale's bottom, {bottom:g}, cannot be above its top, {top:g}.")
    if bottom < 0 < top:
        return TwoSlopeNorm(0, bottom, top), True
    return Normalize(bottom, top), False
