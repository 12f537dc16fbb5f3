"""Running the network from one site to others, under edits. The whole engine is built on `run`.

Everything here is batched and differentiable, and gives what a plain forward pass would.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mazelens.engine.sites import (
    HEADS,
    PAPER_LAYER,
    SITES,
    labelled,
    module_at,
    position,
    shape_of,
    site_of,
    sites_after,
)
from mazelens.engine.stages import run_stage
from mazelens.engine.stock import runs_in_stages
from mazelens.errors import InputError
from mazelens.policy.network import Policy, as_policy
from mazelens.world.grid import MOVE_OF_ACTION, MOVES
from mazelens.world.maze import Maze

# Row m is 0 for the actions that make move m, and minus infinity for the rest.
_FOLD = (torch.tensor(MOVE_OF_ACTION) == torch.arange(len(MOVES))[:, None]).log()
# Whose hooks may act. An edit can run the network itself, as `patch` does, and must find it bare.
_RUNNING: ContextVar[object] = ContextVar("running", default=None)


@dataclass(frozen=True)
class Frames:
    """What a batch holds, for edits that vary by frame. Bare pixels have no mazes or states."""

    policy: Policy
    rows: np.ndarray  # Each frame's place among those that the caller asked for.
    mazes: Sequence[Maze] = ()
    states: np.ndarray | None = None  # (frames, 3): the mouse's row, column and facing.

    def __getitem__(self, part: slice) -> Frames:
        states = None if self.states is None else self.states[part]
        return Frames(self.policy, self.rows[part], self.mazes[part], states)


class Intervention(Protocol):
    @property
    def layer(self) -> str: ...

    def __call__(self, hidden: Tensor, frames: Frames | None = None) -> Tensor: ...


def batch_size(policy: Policy) -> int:
    """On a CPU, small batches stay in the cache and run fastest."""
    return 32 if as_policy(policy).device.type == "cpu" else 512


def activations(policy: Policy, frames: ArrayLike | Tensor, layer: str = PAPER_LAYER) -> Tensor:
    """(N, 64, 64, 3) frames to (N, channels, rows, columns) activations."""
    return labelled(run(policy, as_policy(policy).images(frames), read=[layer])[layer], layer)


def action_logits(policy: Policy, hidden: Tensor, layer: str | None = None) -> Tensor:
    """Activations to the logits of the game's 15 actions.

    Activations as mazelens gave them out know their layer. Others are taken for the paper's.
    """
    hidden, layer = site_of(hidden, layer)
    return run(policy, hidden, start=layer)["logits"]


def log_moves(policy: Policy, hidden: Tensor, layer: str | None = None) -> Tensor:
    """Activations to the log-probabilities of (left, down, up, right, stay)."""
    return fold(action_logits(policy, hidden, layer))


def fold(logits: Tensor) -> Tensor:
    """Sum the 15 actions into the five moves, in logarithms."""
    return (logits.log_softmax(1)[:, None] + _FOLD.to(logits.device)).logsumexp(2)


def log_odds(logits: Tensor, move: int) -> Tensor:
    """Of one move against the other four. Unlike a probability, it does not saturate."""
    moves = fold(logits.double())
    return moves[:, move] - moves[:, np.arange(len(MOVES)) != move].logsumexp(1)


def probabilities(logits: Tensor) -> np.ndarray:
    """The five moves' probabilities, in float64 so that the least of them keeps a logarithm."""
    moves = fold(logits.detach().cpu().double()).exp().numpy()
    if np.isnan(moves).any():
        raise InputError("The network's output is NaN: an edit, a hook or a weight is not finite.")
    return moves


def run(
    policy: Policy,
    hidden: Tensor,
    edits: Sequence[Intervention] = (),
    *,
    start: str = "input",
    read: Collection[str] = ("logits",),
    frames: Frames | None = None,
) -> dict[str, Tensor]:
    """From the activations at `start`, those at each site in `read`, after its own edits."""
    hidden, edits, size = site_of(hidden, start)[0], list(edits), batch_size(policy)
    for site in (*read, *(edit.layer for edit in edits)):
        if position(site) < position(start) or (start in HEADS and site != start):
            raise InputError(f"A run that starts at {start} does not pass through {site}.")
    if hidden.shape[1:] != (shape := shape_of(policy, start)):
        raise InputError(
            f"Activations at {start} have shape (frames, {', '.join(map(str, shape))}), not "
            f"{tuple(hidden.shape)}. Name the layer that they come from."
        )
    frames = frames or Frames(policy, np.arange(len(hidden)))
    forward = _in_stages if runs_in_stages(policy) else _whole
    batches: list[dict[str, Tensor]] = []
    with full_precision(hidden.device):
        for part in (slice(first, first + size) for first in range(0, len(hidden) or 1, size)):
            at = partial(edited, edits, frames=frames[part])
            batches.append(forward(policy, hidden[part], start, read, at, {e.layer for e in edits}))
    return {site: joined([batch[site] for batch in batches]) for site in read}


def edited(
    edits: Sequence[Intervention], site: str, hidden: Tensor, frames: Frames | None
) -> Tensor:
    """The edits meant for one site act from left to right."""
    for edit in edits:
        hidden = edit(hidden, frames) if edit.layer == site else hidden
    return hidden


def joined(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts))


At = Callable[[str, Tensor], Tensor]


def _in_stages(
    policy: Policy, hidden: Tensor, start: str, read: Collection[str], at: At, _: Collection[str]
) -> dict[str, Tensor]:
    last, seen = max(read, key=position, default=start), {}
    for site in (start, *sites_after(start, last)):
        output = at(site, hidden if site == start else run_stage(policy, site, hidden))
        if site in read:  # A copy, since a swapped module or a hook may work in place.
            seen[site] = output if site == last else output.clone()
        hidden = hidden if site in HEADS else output
    return seen


def _whole(
    policy: Policy,
    hidden: Tensor,
    start: str,
    read: Collection[str],
    at: At,
    sites: Collection[str],
) -> dict[str, Tensor]:
    """The network's own forward pass, with hooks that last just as long.

    To start midway, it runs on blank frames, and `hidden` takes the place of what they give.
    """
    seen, me = {}, object()

    def visit(site: str, *call: Any) -> Tensor | None:
        if _RUNNING.get() is not me:
            return None
        with _running(None):
            output = at(site, hidden.clone() if site == start else call[-1])
        seen[site] = output.clone()
        return output

    wanted = {start, *read, *sites}
    with ExitStack() as hooks, _running(me):
        for site in wanted - {"input"}:
            hooks.enter_context(module_at(policy, site).register_forward_hook(partial(visit, site)))
        blank = hidden.new_zeros(len(hidden), *shape_of(policy, SITES[0]))
        logits, value = policy(visit("input") if start == "input" else blank)
    for site in wanted - seen.keys():
        raise InputError(f"This network's forward pass does not run its module at {site}.")
    return seen | {"logits": logits, "value": value.reshape(-1, 1)}


@contextmanager
def _running(whose: object) -> Iterator[None]:
    token = _RUNNING.set(whose)
    try:
        yield
    finally:
        _RUNNING.reset(token)


@contextmanager
def without_gradients() -> Iterator[None]:
    """Unlike those of inference mode, tensors made here can be written to later, in any mode."""
    with torch.inference_mode(False), torch.no_grad():
        yield


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """Plain, repeatable fp32. TF32, a GPU's default, errs far above the 1e-4 that we allow."""
    backends: Any = torch.backends
    gpu = device.type == "cuda"
    settings: list[Any] = [(backends.cudnn, "deterministic", False, True)] * gpu
    if hasattr(backends, "fp32_precision"):  # From torch 2.9, which bars mixing old flags and new.
        cpu_operations = backends.mkldnn.conv, backends.mkldnn.matmul
        for operation in (backends.cudnn.conv, backends.cuda.matmul) if gpu else cpu_operations:
            settings += [(operation, "fp32_precision", low, "ieee") for low in ("tf32", "bf16")]
    elif gpu:
        settings += [(x, "allow_tf32", True, False) for x in (backends.cudnn, backends.cuda.matmul)]
    with ExitStack() as undo, torch.autocast(device.type, enabled=False):
        for owner, name, unwanted, wanted in settings:
            if getattr(owner, name) == unwanted:
                undo.callback(setattr, owner, name, unwanted)
                setattr(owner, name, wanted)
        yield
