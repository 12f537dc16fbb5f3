"""Plots of estimates: tables with the columns value, low and high, as `stats.mean_by` makes.

Other keywords go to `ax.set`. Charts that share one `legend(fig)` take `legend=False`.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mazelens import stats
from mazelens.views.arguments import on_axes
from mazelens.views.legends import legend_below
from mazelens.views.style import BLUE, MARKERS


@on_axes
def curves(table: pd.DataFrame, ax: Axes, *, legend: bool = True, **labels: Any) -> None:
    """Lines with 95% bands. The index's last level is x, and any others name the lines."""
    for (name, line), marker in zip(_series(table), cycle(MARKERS)):
        line = line.sort_index()
        (drawn,) = ax.plot(line.value, marker=marker, markersize=4, label=name)
        ax.fill_between(line.index, line.low, line.high, color=drawn.get_color(), alpha=0.15, lw=0)
    _finish(table, ax, labels, legend)


@on_axes
def dots(table: pd.DataFrame, ax: Axes, *, legend: bool = True, **labels: Any) -> None:
    """Dots with 95% whiskers. The index's last level is x, and any others name the series."""
    series, groups = _series(table), table.index.unique(-1)
    for number, ((name, part), marker) in enumerate(zip(series, cycle(MARKERS))):
        x = groups.get_indexer(part.index) + (number - (len(series) - 1) / 2) * 0.15
        whiskers = np.abs([part.value - part.low, part.high - part.value])
        ax.errorbar(x, part.value, whiskers, fmt=marker, capsize=3, label=name)
    ax.set_xticks(range(len(groups)), map(str, groups))
    ax.set_xlim(-0.5, len(groups) - 0.5)
    _finish(table, ax, labels, legend)


@on_axes
def pairs(
    table: pd.DataFrame, ax: Axes, *, unit: str = "maze", legend: bool = True, **labels: Any
) -> None:
    """Paired data, as `stats.per_maze` makes: a line per row, across a column per condition."""
    x, values = np.arange(table.shape[1]), table.to_numpy(float)
    faint = float(np.clip(3 / np.sqrt(max(len(values), 1)), 0.08, 0.6))
    lines = ax.plot(x, values.T, color=BLUE, alpha=faint, lw=0.8, marker="o", ms=3, mew=0)
    for line in lines[:1]:
        line.set_label(f"one {unit}")
    mean, low, high = np.transpose([stats.mean(column) for column in values.T])
    whiskers, name = np.abs([mean - low, high - mean]), "mean and 95% interval"
    ax.errorbar(x, mean, whiskers, fmt="D-", color="black", capsize=4, zorder=3, label=name)
    ax.set_xticks(x, map(str, table.columns))
    ax.set(**{"xlim": (-0.35, x[-1] + 0.35)} | labels)
    if legend:
        legend_below(ax)


def _series(table: pd.DataFrame) -> list[tuple[Hashable, pd.DataFrame]]:
    if table.index.nlevels == 1:
        return [("mean and 95% interval", table)]
    naming = list(range(table.index.nlevels - 1))
    parts = table.reset_index(naming).groupby(list(table.index.names[:-1]), sort=False)
    return [(", ".join(map(str, key)), part) for key, part in parts]


def _finish(table: pd.DataFrame, ax: Axes, labels: dict[str, Any], legend: bool) -> None:
    ax.set(**{"xlabel": table.index.names[-1]} | labels)
    if legend:
        legend_below(ax)
