"""One frame's activations as a value, and the checks on the numbers that go into edits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mazelens.engine.sites import labelled, shape_at, site_of
from mazelens.errors import InputError, whole_number
from mazelens.policy.network import MAX_WIDTH

LARGEST = 1e6  # Activations are near 1, and float32 keeps seven digits.
Numbers = float | Tensor | np.ndarray


@dataclass(frozen=True, eq=False)
class Activations:
    """One frame's activations, or a difference of two. Arithmetic remembers their layer."""

    values: Tensor  # (channels, rows, columns), or (channels,) from `flatten` on
    layer: str = ""  # By default the one that `values` came from, or else the paper's.
    __array_ufunc__ = None  # So that a numpy number times this calls `__rmul__`.

    def __post_init__(self) -> None:
        given = torch.tensor(x) if isinstance(x := self.values, np.ndarray) else x
        values, layer = site_of(given, self.layer)
        if values.ndim != len(shape := shape_at(layer)) or values.shape[1:] != shape[1:]:
            wanted = ", ".join(["channels", *map(str, shape[1:])])
            raise InputError(
                f"One frame's activations at {layer} have shape ({wanted}), "
                f"not {tuple(values.shape)}."
            )
        object.__setattr__(self, "values", labelled(own_tensor(values, "An activation"), layer))
        object.__setattr__(self, "layer", layer)

    def __add__(self, other: Activations) -> Activations:
        if isinstance(other, int) and other == 0:  # Where `sum` starts.
            return self
        if (as_activations(other).layer, other.shape) != (self.layer, self.shape):
            raise InputError(f"Cannot combine {self!r} with {other!r}.")
        return Activations(self.values + like(other.values, self.values), self.layer)

    __radd__ = __add__

    def __sub__(self, other: Activations) -> Activations:
        return self + -other

    def __mul__(self, factor: Numbers) -> Activations:
        """By one number, or by one for each channel."""
        by = per_channel(factor, "A strength", range(len(self.values)), self.layer)
        return Activations(self.values * like(by, self.values), self.layer)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Numbers) -> Activations:
        by = like(
            per_channel(divisor, "A divisor", range(len(self.values)), self.layer), self.values
        )
        if not by.all():
            raise InputError("Activations cannot be divided by zero.")
        return Activations(self.values / by, self.layer)

    def __neg__(self) -> Activations:
        return -1 * self

    def __getitem__(self, channel: int) -> np.ndarray:
        """One channel's map, top row first."""
        return np.asarray(self)[as_channels([channel], len(self.values))[0]]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self.values.detach().cpu().numpy(), dtype)

    def __repr__(self) -> str:
        return f"<Activations {self.shape} at {self.layer}>"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    def norm(self) -> float:
        return float(self.values.detach().norm())


def as_activations(vector: Activations) -> Activations:
    if not isinstance(vector, Activations):
        kind = type(vector).__name__
        raise InputError(
            f"Expected Activations(tensor, layer), which know their layer, not {kind}."
        )
    return vector


class _Masked(tuple[int, ...]):
    """The channels that a mask chose. Its length is kept until the layer's is known."""

    length: int


def as_channels(channels: Any, count: int | None = None) -> tuple[int, ...]:
    """From a list, array or tensor of channel numbers, or a mask of one Boolean a channel."""
    if not isinstance(channels, _Masked):
        channels = _distinct(channels)
    if count is not None:
        check_channels(channels, count)
    return channels


def check_channels(channels: Sequence[int], count: int, what: str = "A channel") -> None:
    if isinstance(channels, _Masked) and channels.length != count:
        raise InputError(f"A mask has one Boolean a channel, so {count}, not {channels.length}.")
    whole_number(max(channels), what, 0, count - 1)


def _distinct(channels: Any) -> tuple[int, ...]:
    if isinstance(channels, pd.Series) and channels.dtype == bool:
        channels = channels.index[channels]
    if isinstance(channels, Tensor | np.ndarray) and channels.ndim == 0:
        channels = channels.item()
    if not isinstance(channels, Iterable) or not (chosen := [_plain(c) for c in channels]):
        raise InputError(f"channels must be a list of at least one channel, not {channels!r}.")
    if all(isinstance(c, bool) for c in chosen):
        masked = _Masked(_distinct(np.flatnonzero(chosen).tolist()))
        masked.length = len(chosen)
        return masked
    last = shape_at("flatten", MAX_WIDTH)[0] - 1
    distinct = tuple(dict.fromkeys(whole_number(c, "A channel", 0, last) for c in chosen))
    if max(distinct) <= 1 and len(chosen) > 2:
        raise InputError("These channels look like a mask of 0s and 1s: make it Boolean.")
    return distinct


def own_tensor(numbers: Any, what: str, largest: float = LARGEST**2) -> Tensor:
    """A checked copy, so that the caller may reuse theirs. Gradients still reach the original."""
    if isinstance(numbers, pd.Series):
        numbers = _by_label(numbers, range(len(numbers)), what)
    try:
        tensor = numbers if isinstance(numbers, Tensor) else torch.tensor(np.array(numbers))
    except (TypeError, ValueError):
        raise InputError(f"{what} must be a number or a tensor, not {numbers!r:.60}.") from None
    tensor = tensor.as_subclass(Tensor).to(torch.float32, copy=True)
    if tensor.numel() and not (size := float(tensor.detach().abs().amax())) <= largest:
        raise InputError(
            f"{what} must be a finite number, at most {largest:g} in size, not {size}."
        )
    return tensor


def own_numbers(numbers: Any, what: str, largest: float = LARGEST) -> float | Tensor:
    """Like `own_tensor`, but a plain number stays one."""
    if isinstance(numbers, Real) and abs(float(numbers)) <= largest:
        return float(numbers)
    return own_tensor(numbers, what, largest)


def per_channel(numbers: Any, what: str, channels: Sequence[int], layer: str) -> float | Tensor:
    """One number, or one for each of `channels`, shaped to broadcast at `layer`."""
    count = len(channels)
    if isinstance(numbers, pd.Series):
        numbers = _by_label(numbers, channels, what)
    if not isinstance(numbers := own_numbers(numbers, what), Tensor):
        return numbers
    if numbers.shape not in ((), (1,), (count,)):
        raise InputError(
            f"{what} must be one number, or one for each of the {count} channels, "
            f"not of shape {tuple(numbers.shape)}."
        )
    return numbers.reshape(-1, *[1] * (len(shape_at(layer)) - 1))


def like(numbers: float | Tensor, hidden: Tensor) -> Tensor:
    """With the type and on the device of `hidden`."""
    return torch.as_tensor(numbers, dtype=hidden.dtype, device=hidden.device)


def _by_label(numbers: pd.Series, channels: Sequence[int], what: str) -> np.ndarray:
    """A Series is indexed by channel, and may be sorted by something else."""
    if missing := set(channels) - set(numbers.index):
        raise InputError(f"{what} is a Series, and its index lacks channel {min(missing)}.")
    return numbers.loc[list(channels)].to_numpy()


def _plain(number: Any) -> Any:
    return number.tolist() if isinstance(number, Tensor | np.generic) else number
