"""The top-right region of a maze, where the cheese lay in training."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mazelens.errors import whole_number
from mazelens.views.arguments import on_axes
from mazelens.views.style import GREEN
from mazelens.world.grid import WORLD
from mazelens.world.maze import Maze


@on_axes
def draw_region(ax: Axes, maze: Maze, width: int, label: str = "training region") -> None:
    """Outline the top-right `width` x `width` of a drawn maze, or all of a smaller one."""
    high = maze.corner[0] + 0.5
    low = high - min(whole_number(width, "The region", 1, WORLD), maze.size)
    outline = [low, high, high, low, low], [low, low, high, high, low]
    ax.add_line(Line2D(*outline, color=GREEN, linewidth=2, label=label, zorder=4))
