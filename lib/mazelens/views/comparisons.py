"""What an edit does to a maze: before and after, and where it can send the mouse."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mazelens.engine.field import Field
from mazelens.views import mazes
from mazelens.views.arguments import on_axes
from mazelens.views.legends import legend
from mazelens.views.style import AZURE, FLOOR
from mazelens.world.grid import Square, cell_of, centre_of
from mazelens.world.maze import Maze

ARRIVAL = {"the mouse takes a wrong turn": FLOOR, "the mouse arrives": AZURE}
SUCCESS = LinearSegmentedColormap.from_list("success", list(ARRIVAL.values()))


def compared(
    before: Field, after: Field, titles: Sequence[str], donors: Square | None = None
) -> Figure:
    """Two fields and their difference. `donors` is where the donors' cheese lay, if any."""
    fig, axes = mazes.panels(1, 3, max(3.2, after.maze.size / 6))
    mazes.triptych(before, after, axes, titles)
    mazes.mark(axes[1], "donors' cheese", donors)
    legend(fig)
    return fig


def heatmaps(
    maze: Maze, tables: Mapping[str, pd.DataFrame], by: str = "path_probability"
) -> Figure:
    """One retargeting heatmap per table, on a shared scale."""
    fig, axes = mazes.panels(1, len(tables), 2.7 if len(tables) > 1 else 4.2)
    for (name, table), ax in zip(tables.items(), axes, strict=True):
        scores = f"mean {table.path_probability.mean():.2f}, arrives {table.arrives.mean():.0%}"
        tiles = draw_heatmap(maze, table, ax, f"{name}\n{scores}", by)
    if table[by].dtype != bool:
        fig.colorbar(tiles, ax=axes, label=by.replace("_", " "))
    legend(fig)
    return fig


@on_axes
def draw_heatmap(
    maze: Maze, table: pd.DataFrame, ax: Axes, title: str = "", by: str = "path_probability"
) -> ScalarMappable:
    """Colour each target by a column, from 0 to 1. "arrives" has two colours, for `legend`."""
    mazes.draw_maze(maze.with_cheese(None), ax, title)
    mazes.mark(ax, "start", maze.start)
    values = table.set_index(["row", "col"])[by]
    for label, colour in reversed(ARRIVAL.items()) if values.dtype == bool else ():
        ax.add_artist(Rectangle((0, 0), 0, 0, facecolor=colour, label=label))
    return mazes.draw_heat(ax, values.to_dict(), 1, SUCCESS)


@on_axes
def draw_retargeted(field: Field, target: Square, ax: Axes, **options: bool) -> None:
    """The path, and a dot at the middle of the edited cell."""
    mazes.draw_path(field, ax, None, **options)
    mazes.mark(ax, "target", centre_of(cell_of(target)))


def miss(field: Field, target: Square) -> str:
    """How far from the target the most probable path ends, in a straight line."""
    distance = math.dist(field.path()[-1], target)
    return f"Ends {distance:.1f} squares from {target}" if distance else f"Ends on {target}"
