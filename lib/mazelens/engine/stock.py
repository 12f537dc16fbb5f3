"""When a shortcut may stand in for a forward pass.

A module is *stock* if it is as `Policy` builds it, with no hook on it. Shortcuts know what stock
modules compute, and step aside for any other. What they keep holds until the network changes.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from mazelens.engine.sites import SITES, module_at, sites_after
from mazelens.policy.network import Policy, as_policy

_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_CONTAINERS = ("", "embedder", "embedder.block1", "embedder.block2", "embedder.block3")
_SETTINGS = ("kernel_size", "stride", "padding", "dilation", "groups", "padding_mode", "ceil_mode")


def runs_in_stages(policy: Policy) -> bool:
    """Whether a forward pass is just one site's module after another."""
    built = _as_built(as_policy(policy).width)
    return not any(getattr(torch_module, f"_global{hooks}") for hooks in _HOOKS) and all(
        _outline(policy.get_submodule(name)) == built[name] for name in _CONTAINERS
    )


def is_stock(policy: Policy, site: str) -> bool:
    return list(map(_outline, module_at(policy, site).modules())) == _as_built(policy.width)[site]


def stock_until(policy: Policy, at_most: str = "value", known: str = "input") -> str:
    """The last site that stock modules alone lead to. They are known to lead as far as `known`."""
    if not runs_in_stages(policy):
        return "input"
    for site in sites_after(known, at_most):
        if not is_stock(policy, site):
            break
        known = site
    return known


class Snapshot:
    """Some of a network as it is now: its modules, their hooks and their weights."""

    def __init__(self, policy: Policy, until: str | None = None) -> None:
        """The stages up to the site `until`, or by default the whole network."""
        self.policy, self.until = as_policy(policy), until
        self._modules, weights = self._now()
        self._weights = [weight.clone() for weight in weights]

    def holds(self) -> bool:
        if self.until is not None and not runs_in_stages(self.policy):
            return self.until == "input"
        modules, weights = self._now()
        return modules == self._modules and all(map(same_values, weights, self._weights))

    def _now(self) -> tuple[list[Any], list[Tensor]]:
        roots: list[nn.Module] = [self.policy]
        if self.until is not None:
            roots = [module_at(self.policy, site) for site in sites_after("input", self.until)]
        modules = [(module, _outline(module)) for root in roots for module in root.modules()]
        everywhere = [list(getattr(torch_module, f"_global{hooks}")) for hooks in _HOOKS]
        weights = [weight.detach() for root in roots for weight in root.parameters()]
        return [*modules, everywhere], weights


def _outline(module: nn.Module) -> tuple[Any, ...]:
    """All that decides what a module does, but for its weights' values and its children."""
    own = vars(module)
    return (
        type(module),
        getattr(module.forward, "__module__", None),  # Another, once `forward` is replaced.
        "forward" in own,
        [own.get(setting) for setting in _SETTINGS],
        [list(own[hooks]) for hooks in _HOOKS],
        list(own["_modules"]),
        [weight is None or weight.dtype for weight in own["_parameters"].values()],
    )


@cache
def _as_built(width: int) -> dict[str, Any]:
    with torch.device("meta"):
        blank = Policy(width).float()
    built: dict[str, Any] = {name: _outline(blank.get_submodule(name)) for name in _CONTAINERS}
    return built | {s: list(map(_outline, module_at(blank, s).modules())) for s in SITES[1:]}


def same_values(weight: Tensor, copy: Tensor) -> bool:
    """By value, since torch's version counter misses a change made through `.data`."""
    if weight.is_cpu and copy.is_cpu and weight.dtype == torch.float32:
        return np.array_equal(weight.numpy(), copy.numpy())  # Four times faster than torch.
    return weight.device == copy.device and torch.equal(weight, copy)
