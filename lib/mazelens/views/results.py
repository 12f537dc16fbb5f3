"""How values, episodes and attributions show themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from mazelens.views import mazes
from mazelens.views.arguments import on_axes

if TYPE_CHECKING:
    from mazelens.engine.episodes import Episode
    from mazelens.engine.field import SquareValues
    from mazelens.studies.attribution import Attribution

BRIGHTEST = 0.99  # A few pixels, often the mouse's own, would otherwise take up the whole scale.


@on_axes
def draw_values(values: SquareValues, ax: Axes, title: str | None = None) -> None:
    """A field's values on its maze, coloured from the least to the greatest."""
    mazes.draw_maze(values.maze, ax, title)
    if values:
        least, most = min(values.values()), max(values.values())
        tiles = mazes.draw_heat(ax, values, colours=mazes.HEAT)
        tiles.set_norm(Normalize(least, most))  # One scale, even across zero.
        ax.figure.colorbar(tiles, ax=ax, label="value", shrink=0.75)


@on_axes
def draw_episode(episode: Episode, ax: Axes, title: str | None = None) -> None:
    """The squares walked, and where the mouse ends."""
    outcome = "Cheese" if episode.reached_cheese else "No cheese"
    mazes.draw_maze(episode.maze, ax, title or f"{outcome} after {len(episode.moves)} steps")
    mazes.draw_route(ax, episode.squares, "episode")
    mazes.mark(ax, "start", episode.maze.start)
    mazes.mark(ax, "mouse", None if episode.reached_cheese else episode.squares[-1])


@on_axes
def draw_attribution(attribution: Attribution, ax: Axes, title: str | None = None) -> None:
    """Its map, summed over channels, on the whole world."""
    title = title or f"At {attribution.layer}: red favours moving {attribution.move}"
    mazes.draw_maze(attribution.maze, ax, title, margin=True)
    sizes = np.abs(attribution.map)
    top = float(np.quantile(sizes[sizes > 0], BRIGHTEST)) if sizes.any() else 1.0
    image = mazes.draw_cells(ax, attribution.map, top, bottom=-top)
    mazes.mark(ax, "mouse", attribution.mouse)
    ax.figure.colorbar(image, ax=ax, label="log-odds", shrink=0.75, extend="both")
