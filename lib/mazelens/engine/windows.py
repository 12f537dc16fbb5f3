"""Rerunning only the part of the network that a small change can reach.

The mouse covers 3x3 pixels, and a single-cell edit one cell. A 3x3 convolution spreads such a
change by one cell each way, so for several layers it stays inside a window much smaller than
the map. `Baseline` records an unchanged run once, and then carries just the *difference*:

- a convolution is linear, so it maps the difference alone, without its bias;
- a ReLU or a max-pool is not, so it looks up the recorded values under the window, and passes
  on `f(recorded + difference) - f(recorded)`.

Nothing is approximated: the result equals a plain forward pass up to rounding.
"""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mazelens.engine import sparse
from mazelens.engine.sites import module_at, sites_after
from mazelens.engine.split import batch_size, full_precision, without_gradients
from mazelens.engine.stages import convolve, run_stage
from mazelens.policy.network import Policy, Residual

# Stands for cells beyond the map's edge. A ReLU turns it into the zero that convolutions pad
# with, a max-pool ignores it, and no difference is large enough to move it.
VOID = -1e30


def window_batch_size(policy: Policy) -> int:
    """Windows are small, so more of them fit in the cache than whole maps do."""
    return 4 * batch_size(policy)


class Windows(NamedTuple):
    """A batch of differences, each from one recorded run and zero outside its window."""

    slots: np.ndarray  # (N,) which recorded run
    corners: np.ndarray  # (N, 2) the window's top-left cell, which may lie off the map
    values: Tensor  # (N, channels, rows, columns)

    @property
    def extent(self) -> np.ndarray:
        return np.array(self.values.shape[2:])


class Maps:
    """One layer's recorded maps, stored a cell to a row so that any windows are one look-up."""

    def __init__(self, capacity: int, like: Tensor) -> None:
        _, channels, self.side, _ = like.shape
        self.cells = like.new_empty(capacity * self.side**2 + 1, channels)
        self.cells[-1] = VOID
        self.maps = self.cells[:-1].view(capacity, self.side, self.side, channels)

    def whole(self, slots: np.ndarray) -> Tensor:
        return self.maps.index_select(0, self.index(slots)).permute(0, 3, 1, 2)

    def under(self, slots: np.ndarray, corners: np.ndarray, extent: np.ndarray) -> Tensor:
        cells = _cells(corners, extent, self.side)
        rows = np.where(cells < 0, len(self.cells) - 1, slots[:, None, None] * self.side**2 + cells)
        values = self.cells.index_select(0, self.index(rows.ravel()))
        return values.view(len(slots), *extent, -1).permute(0, 3, 1, 2)

    def index(self, indices: np.ndarray) -> Tensor:
        return torch.as_tensor(indices, device=self.cells.device)


class Baseline:
    """Unchanged runs from one site to a later one, kept in `capacity` numbered slots.

    It holds only while those stages are stock, and keep their weights.
    """

    def __init__(self, policy: Policy, start: str, end: str, capacity: int) -> None:
        self.policy, self.sites, self.capacity = policy, sites_after(start, end), capacity
        self.stages = [module_at(policy, site) for site in self.sites]
        # What goes into each stage, by its number, and between a residual stage's convolutions.
        self.inputs: dict[int, Maps] = {}
        self.inner: dict[int, Maps] = {}
        self._kernel = cache(lambda make, conv: make(conv.weight.detach()))

    def record(self, slots: np.ndarray, hidden: Tensor) -> None:
        """Run the stages on `hidden`, and keep the maps that `rerun` will look up."""

        def keep(store: dict[int, Maps], number: int, maps: Tensor) -> Tensor:
            if number not in store:
                store[number] = Maps(self.capacity, maps)
            kept = store[number]
            kept.maps.index_copy_(0, kept.index(slots), maps.permute(0, 2, 3, 1))
            return maps

        with without_gradients(), full_precision(hidden.device):
            for number, (site, stage) in enumerate(zip(self.sites, self.stages, strict=True)):
                if not isinstance(stage, nn.Conv2d):
                    keep(self.inputs, number, hidden)
                if isinstance(stage, Residual):
                    inner = keep(self.inner, number, convolve(stage.conv1, hidden.relu()))
                    hidden = hidden + convolve(stage.conv2, inner.relu_())
                else:
                    hidden = run_stage(self.policy, site, hidden)
            keep(self.inputs, len(self.stages), hidden)

    def rerun(self, change: Windows) -> Tensor:
        """The stages' whole output, had their input differed by `change`."""
        with without_gradients(), full_precision(change.values.device):
            for number, stage in enumerate(self.stages):
                if isinstance(stage, Residual):
                    change = self._residual(stage, self.inputs[number], self.inner[number], change)
                elif isinstance(stage, nn.Conv2d):
                    side = self.inputs[number + 1].side
                    change = self._convolve(stage, _blanked(change, side), side)
                else:
                    change = self._pool(self.inputs[number], self.inputs[number + 1], change)
            output = self.inputs[len(self.stages)].whole(change.slots)
            return _add_into(output, np.zeros_like(change.corners), change)

    def _convolve(self, conv: nn.Conv2d, change: Windows, side: int) -> Windows:
        """Spread the change by a cell each way, then drop what falls off the map."""
        values = None
        if sparse.repays(change.values):
            values = sparse.spread(change.values, self._kernel(sparse.kernel, conv))
        if values is None:
            values = F.conv_transpose2d(change.values, self._kernel(_mirrored, conv))
        corners = change.corners - 1
        # The batch keeps one shape, so only what is off the map for all can go. The rest is
        # harmless: the next ReLU or max-pool meets it with VOID.
        first = np.maximum(-corners.max(0), 0)
        last = np.minimum(side - corners.min(0), change.extent + 2)
        values = values[:, :, first[0] : last[0], first[1] : last[1]]
        return Windows(change.slots, corners + first, values)

    def _relu(self, recorded: Maps, change: Windows) -> Windows:
        before = recorded.under(change.slots, change.corners, change.extent)
        return change._replace(values=(before + change.values).relu_().sub_(before.relu_()))

    def _residual(self, block: Residual, inputs: Maps, inner: Maps, change: Windows) -> Windows:
        branch = self._convolve(block.conv1, self._relu(inputs, change), inputs.side)
        branch = self._convolve(block.conv2, self._relu(inner, branch), inputs.side)
        return branch._replace(values=_add_into(branch.values, branch.corners, change))

    def _pool(self, recorded: Maps, pooled: Maps, change: Windows) -> Windows:
        # Output i is the maximum of inputs 2i - 1 to 2i + 1.
        corners = np.maximum(change.corners // 2, 0)
        ends = np.minimum((change.corners + change.extent) // 2 + 1, pooled.side)
        extent = (ends - corners).max(0)
        corners = np.minimum(corners, pooled.side - extent)
        inputs = recorded.under(change.slots, 2 * corners - 1, 2 * extent + 1)
        after = F.max_pool2d(_add_into(inputs, 2 * corners - 1, change), 3, stride=2)
        before = pooled.under(change.slots, corners, extent)
        return Windows(change.slots, corners, after.sub_(before))


def _mirrored(weight: Tensor) -> Tensor:
    """Spreading a window is a transposed convolution, which takes its kernel mirrored."""
    return weight.flip(2, 3).transpose(0, 1).contiguous(memory_format=torch.channels_last)


def _blanked(change: Windows, side: int) -> Windows:
    """Zero off the map, for a block's first convolution, which has no ReLU before it."""
    inside = _cells(change.corners, change.extent, side)[:, None] >= 0
    return change._replace(values=change.values * torch.as_tensor(inside).to(change.values))


def _add_into(canvas: Tensor, corners: np.ndarray, change: Windows) -> Tensor:
    """Add each window to its frame of `canvas`, whose own top-left cells are `corners`."""
    offsets, (height, width) = change.corners - corners, change.extent
    cuts = [0, *(np.flatnonzero(np.diff(offsets, axis=0).any(1)) + 1), len(offsets)]
    # Neighbours in the batch often share an offset, and then take one addition between them.
    for first, last in pairwise(cuts):
        top, left = offsets[first]
        part = canvas[first:last, :, max(top, 0) : top + height, max(left, 0) : left + width]
        values = change.values[first:last, :, max(-top, 0) :, max(-left, 0) :]
        part += values[:, :, : part.shape[2], : part.shape[3]]
    return canvas


def _cells(corners: np.ndarray, extent: np.ndarray, side: int) -> np.ndarray:
    """(N, rows, columns): the number of each cell under the windows, or -1 off the map."""
    top, left = corners.T[..., None, None]
    rows, cols = top + np.arange(extent[0])[:, None], left + np.arange(extent[1])
    inside = ((rows >= 0) & (rows < side)) & ((cols >= 0) & (cols < side))
    return np.where(inside, rows * side + cols, -1)
