"""One stage of the network on whole maps, by the fastest way that gives its module's output.

Frozen stock stages on a CPU take `tiles` for their convolutions and `sparse` for the large linear
layer. Any other stage is simply called.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from mazelens.engine import sparse, tiles
from mazelens.engine.sites import module_at
from mazelens.engine.stock import is_stock, same_values
from mazelens.policy.network import Policy, Residual

TILED = "block2.res1", "block2.res2", "block3.conv", "block3.res1", "block3.res2"
FEWEST_CELLS = 1024  # Tiles' weights are four times as large, and fewer cells do not repay that.
_KERNELS = WeakKeyDictionary[nn.Conv2d, tuple[Tensor, dict[bool, Tensor]]]()

Map = Callable[[Tensor], Tensor]


def run_stage(policy: Policy, site: str, hidden: Tensor) -> Tensor:
    """The activations at `site`, from those that go into it."""
    stage = module_at(policy, site)
    if site not in (*TILED, "fc") or not is_stock(policy, site):
        return stage(hidden)
    if isinstance(stage, Residual):
        return hidden + convolve(stage.conv2, convolve(stage.conv1, hidden.relu()).relu_())
    if isinstance(stage, nn.Conv2d):
        return convolve(stage, hidden).contiguous(memory_format=torch.channels_last)
    assert isinstance(stage, nn.Linear)
    if not _frozen_on_cpu(stage, hidden) or not (matrix := stage.weight.T).is_contiguous():
        return stage(hidden)
    product = _Linear.apply(hidden, lambda x: sparse.times(x, matrix), lambda x: x @ matrix.T)
    return product + stage.bias


def convolve(conv: nn.Conv2d, maps: Tensor) -> Tensor:
    """The output of a stock convolution, in whatever memory format comes."""
    frames, channels, side, _ = maps.shape
    suits = side <= 16 and frames * side**2 >= FEWEST_CELLS and channels == conv.out_channels
    if not suits or not _frozen_on_cpu(conv, maps):
        return conv(maps)
    if conv not in _KERNELS or not same_values(conv.weight, _KERNELS[conv][0]):
        _KERNELS[conv] = conv.weight.clone(), {}
    weight, kernels = _KERNELS[conv]

    def way(back: bool) -> Map:
        def tiled(x: Tensor) -> Tensor:
            if back not in kernels:
                kernels[back] = tiles.kernel(weight.flip(2, 3).transpose(0, 1) if back else weight)
            return tiles.convolve(x, kernels[back])

        return tiled

    bias = conv.get_parameter("bias")[:, None, None]
    return _Linear.apply(maps, way(False), way(True)).add_(bias)


def _frozen_on_cpu(module: nn.Module, hidden: Tensor) -> bool:
    frozen = all(type(w) is nn.Parameter and not w.requires_grad for w in module.parameters())
    return frozen and hidden.is_cpu and hidden.dtype == torch.float32


class _Linear(torch.autograd.Function):
    """A linear map of each frame, with its transpose, which is all that any derivative needs."""

    @staticmethod
    def forward(frames: Tensor, there: Map, back: Map) -> Tensor:
        return there(frames.detach()).detach()  # No view, so that it may be changed in place.

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _, ctx.there, ctx.back = inputs

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _Linear.apply(gradients[0], ctx.back, ctx.there), None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Tensor:
        return _Linear.apply(tangents[0], ctx.there, ctx.back)

    @staticmethod
    def vmap(info: Any, dims: Any, *inputs: Any) -> tuple[Tensor, int]:
        batches = inputs[0].movedim(dims[0], 0)
        return _Linear.apply(batches.flatten(0, 1), *inputs[1:]).unflatten(0, batches.shape[:2]), 0
