"""Drawing activation maps."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.patches import Rectangle

from mazelens.views.arguments import on_axes
from mazelens.world.grid import Square, cell_of


@on_axes
def draw_channel(
    values: np.ndarray,
    ax: Axes,
    title: str | None = None,
    limit: float | None = None,
    outline: Square | None = None,
) -> ScalarMappable:
    """One channel's map, blue to red from -`limit` to `limit`, with a box round a square's cell."""
    cells = len(values)
    limit = limit or float(np.abs(values).max()) or 1.0
    edges = np.arange(cells + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, values, cmap="RdBu_r", vmin=-limit, vmax=limit)
    ticks = [0, cells // 2, cells - 1]
    ax.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], xticks=ticks, yticks=ticks, aspect="equal")
    ax.set(xlabel="cell col", ylabel="cell row")
    if outline is not None:
        row, col = cell_of(outline, cells)
        ax.add_patch(Rectangle((col - 0.5, row - 0.5), 1, 1, fill=False, linewidth=1.2))
    if title is not None:
        ax.set_title(title)
    return mesh
