"""A 3x3 convolution of whole maps with fewer multiplications, by Winograd's algorithm.

Neighbouring outputs repeat each other's work, and the algorithm shares it: a 4x4 tile of outputs
takes 36 products for each pair of channels, not 144. Nothing is approximated: the result equals
a plain convolution up to rounding.

Maps are held as (rows, columns, frames, channels), which makes every step a matrix product.
"""

from __future__ import annotations

from functools import cache

import numpy as np
import torch
from torch import Tensor

_POINTS = 0, 1, -1, 0.5, -2  # Small ones keep the rounding as low as a plain convolution's.


def kernel(weight: Tensor) -> Tensor:
    """From a convolution's (out, in, 3, 3) weight to the (6, 6, in, out) that tiles take."""
    powers = torch.from_numpy(_powers(3))
    return torch.einsum("ai,bj,ocij->abco", powers, powers, weight.double()).float().contiguous()


def convolve(maps: Tensor, kernel: Tensor) -> Tensor:
    """Square maps, whose side is a multiple of 4, to as many of the same shape. No bias."""
    _, channels, side, _ = maps.shape
    (into, back), maps = _transforms(side), maps.permute(2, 3, 0, 1).contiguous()
    rows = (into @ maps.view(side, -1)).view(len(into), side, -1)
    for number, row in enumerate(rows):  # One at a time, to stay in the cache.
        products = torch.bmm((into @ row).view(6, -1, channels), kernel[number // (side // 4)])
        torch.mm(back, products.view(len(into), -1), out=row)
    return (back @ rows.flatten(1)).view(maps.shape).permute(2, 3, 0, 1)


def _powers(terms: int) -> np.ndarray:
    """Evaluates a polynomial with this many terms at each of `_POINTS`, and at infinity."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


@cache
def _transforms(side: int) -> tuple[Tensor, Tensor]:
    """Along one axis of a map: from its cells to six values for each tile, and back again."""
    into, back = np.zeros((6, side // 4, side + 2)), np.zeros((side, 6, side // 4))
    for tile, first in enumerate(range(0, side, 4)):
        into[:, tile, first : first + 6] = np.linalg.inv(_powers(6)).T
        back[first : first + 4, :, tile] = _powers(4).T
    into = into[..., 1:-1]  # The padding is zero, so it needs no columns.
    return torch.from_numpy(into).flatten(0, 1).float(), torch.from_numpy(back).flatten(1).float()
