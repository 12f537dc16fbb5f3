"""Products that skip zeros. After a ReLU, a trained network's activations are mostly zero.

A weighted sum of some of a matrix's rows is what `embedding_bag` computes, so each number that
is not zero names a row, and each output is one bag.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

DENSEST = 0.25  # With a larger share that is not zero, a plain product is faster.
FEWEST_CHANNELS, FEWEST_NUMBERS = 96, 2**16


def repays(maps: Tensor) -> bool:
    """Whether these are enough work, in enough channels, for `spread` to be worth a try."""
    return maps.is_cpu and maps.shape[1] >= FEWEST_CHANNELS and maps.numel() >= FEWEST_NUMBERS


def times(vectors: Tensor, matrix: Tensor) -> Tensor:
    """`vectors @ matrix`, on a CPU. The matrix must be contiguous."""
    if (found := _not_zero(vectors)) is None:
        return vectors @ matrix
    places, values = found
    starts = np.searchsorted(places, np.arange(len(vectors)) * len(matrix))
    return _sums(matrix, places % len(matrix), values, starts)


def kernel(weight: Tensor) -> Tensor:
    """From a convolution's (out, in, 3, 3) weight to the (3, 5 * in, out) that `spread` takes.

    The first two columns come again, so that each rotation of the three is a slice.
    """
    taps = weight.permute(2, 3, 1, 0)
    return torch.cat([taps, taps[:, :2]], 1).flatten(1, 2).contiguous()


def spread(maps: Tensor, kernel: Tensor) -> Tensor | None:
    """The convolution with no bias, a cell wider each way, on a CPU. None if zeros are too few."""
    frames, channels, height, width = maps.shape
    if (found := _not_zero(maps.permute(0, 2, 3, 1))) is None:
        return None
    places, values = found
    starts = np.searchsorted(places, np.arange(frames * height * width + 1) * channels)
    rows = (np.arange(width * channels) % (3 * channels))[places % (width * channels)]
    output = maps.new_zeros(frames, height + 2, width + 2, kernel.shape[2])
    # An output's bag is three cells side by side, so the bags of every third column do not overlap.
    for first in range(3):
        leftmost = np.arange(first - 2, width, 3).clip(0)
        bags = starts[np.arange(frames * height)[:, None] * width + leftmost].ravel()
        for down, taps in enumerate(kernel[:, (2 - first) * channels : (5 - first) * channels]):
            sums = _sums(taps, rows, values, bags).view(frames, height, len(leftmost), -1)
            output[:, 2 - down : height + 2 - down, first::3].add_(sums)
    return output.permute(0, 3, 1, 2)


def _not_zero(numbers: Tensor) -> tuple[np.ndarray, Tensor] | None:
    """Their flat places and their values, unless there are too many to be worth it."""
    flat = numbers.numpy().ravel()
    if np.count_nonzero(chosen := flat != 0) > DENSEST * len(flat):
        return None
    places = np.flatnonzero(chosen)  # Several times faster than torch's.
    return places, torch.from_numpy(flat.take(places))


def _sums(matrix: Tensor, rows: np.ndarray, weights: Tensor, starts: np.ndarray) -> Tensor:
    indices, offsets = torch.from_numpy(rows), torch.from_numpy(starts)
    return F.embedding_bag(indices, matrix, offsets, mode="sum", per_sample_weights=weights)
