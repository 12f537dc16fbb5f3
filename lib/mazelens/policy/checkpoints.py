"""Getting a network: bundled, from a file, or untrained."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import torch
from torch import Tensor

from mazelens.errors import InputError, typed_path, whole_number
from mazelens.policy.network import MAX_WIDTH, PAPER_WIDTH, Policy
from mazelens.policy.weights import FIRST_WEIGHT, read_checkpoint
from mazelens.world.grid import WORLD

BUNDLED = {"region3": 3, "region5": 5, "region15": 15}  # Name, and the cheese's region in training.
# The start of each one's `Policy.digest`, which is the same whatever file the weights came in.
_REGION_OF_DIGEST = {"23f63ef2d2e1ab7e": 3, "84c16c207eab8710": 5, "7d5d45c6106717bc": 15}
_FOLDER = Path(__file__).with_name("bundled")


@contextmanager
def ordinary_tensors() -> Iterator[None]:
    """Whatever the caller has told torch, new tensors are fp32 and can take part in autograd."""
    dtype = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    finally:
        torch.set_default_dtype(dtype)


@ordinary_tensors()
def load_policy(source: str | Path = "region5", device: str = "cpu") -> Policy:
    """A bundled network by name, or a checkpoint by path, frozen and in fp32.

    The file may be ours, the authors' or any training script's, from `torch.save` or safetensors.
    It is read as data, so it cannot run code.
    """
    path, hardware = _path_of(source), usable_device(device)
    weights, contents = read_checkpoint(path)
    # On the meta device no random weights are drawn, so none can survive by mistake.
    with torch.device("meta"):
        policy = Policy(_width(weights), path.stem if source in BUNDLED else path.name)
    policy.load_state_dict(_checked(weights, policy, path), assign=True)
    policy.region = BUNDLED[path.stem] if source in BUNDLED else _region(policy, contents)
    return _ready(policy, hardware)


@ordinary_tensors()
def untrained_policy(width: int = PAPER_WIDTH, seed: int = 0, device: str = "cpu") -> Policy:
    """A network with random weights: the control for any finding about a trained one."""
    with seeded(whole_number(seed, "The seed", -(2**63), 2**64 - 1)):
        policy = Policy(width, "untrained")
    return _ready(policy, usable_device(device))


def training_curves() -> pd.DataFrame:
    """The bundled networks' training logs."""
    return pd.read_csv(_FOLDER / "training.csv")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Weights are drawn on the CPU from `seed`, and the caller's random state is kept."""
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        yield


def usable_device(name: str | torch.device) -> torch.device:
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = re.split(r"\n|(?<=\.) ", str(error).strip())[0].rstrip(".")  # Some run to pages.
        raise InputError(
            f"This machine's torch cannot use the device {str(name)!r}: {reason}."
        ) from error


def _path_of(source: str | Path) -> Path:
    names = ", ".join(BUNDLED)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"load_policy takes a checkpoint's path or one of {names}, "
            f"but got a value of type {type(source).__name__}."
        )
    path = _FOLDER / f"{source}.pth" if source in BUNDLED else typed_path(source)
    if not os.path.isfile(path):  # noqa: PTH113 (`Path.is_file` raises for a name too long.)
        raise InputError(f"The policy {str(source)!r} is neither a file nor one of {names}.")
    return path


def _ready(policy: Policy, device: torch.device) -> Policy:
    # Channels-last convolutions run more than twice as fast on a CPU.
    policy.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    # Column by column, so that a product can skip the inputs that are zero.
    policy.embedder.fc.weight.data = policy.embedder.fc.weight.T.contiguous().T
    return policy.eval().requires_grad_(False)


def _region(policy: Policy, contents: object) -> int | None:
    """That of a bundled network's weights, or the one in the recipe that `mazelens train` saves."""
    if bundled := _REGION_OF_DIGEST.get(policy.digest[:16]):
        return bundled
    match contents:
        case {"recipe": {"region": int(region)}} if 1 <= region <= WORLD:
            return region
    return None


def _width(weights: dict[str, Tensor]) -> int:
    channels = next(iter(weights[FIRST_WEIGHT].shape), 0)
    return min(max(channels // 16, 1), MAX_WIDTH)


def _checked(weights: dict[str, Tensor], policy: Policy, path: Path) -> dict[str, Tensor]:
    """Copies in fp32, so that no two share memory, as tensors in a file may."""
    expected, copies = policy.state_dict(), {}
    for name in sorted(weights.keys() - expected.keys()):
        raise InputError(f"The checkpoint {path} holds {name}, which this network does not have.")
    for name, blank in expected.items():
        if (weight := weights.get(name)) is None or weight.is_meta:
            raise InputError(f"The checkpoint {path} lacks the weights of {name}.")
        if not weight.is_floating_point():
            raise InputError(f"In the checkpoint {path}, {name} holds {weight.dtype}, not floats.")
        if weight.shape != blank.shape:
            shapes = f"{tuple(weight.shape)}, not {tuple(blank.shape)}"
            raise InputError(f"In the checkpoint {path}, {name} has shape {shapes}.")
        copies[name] = weight.detach().to_dense().to(torch.float32, copy=True).contiguous()
        if not copies[name].isfinite().all():
            raise InputError(f"In the checkpoint {path}, {name} holds NaN or infinity.")
    return copies
