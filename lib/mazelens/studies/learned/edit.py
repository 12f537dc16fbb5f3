"""A learned edit: its form, and its file. Nothing here sees a maze."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from mazelens.engine.edits import Edit, Edits
from mazelens.engine.sites import cells_across, shape_of, sites_after
from mazelens.errors import InputError, save_file, typed_path
from mazelens.policy.checkpoints import ordinary_tensors
from mazelens.policy.network import Policy, as_policy
from mazelens.world.grid import PIXELS, Square, as_square, pixel_of

ALLOWED = sites_after("block2.conv", "relu3")  # Where an edit can be learned.
BLURS = {0.6: 2.0, 1.5: 1.0, 4.0: 0.5}  # Width in cells, and height: wide blurs are faint.
INPUTS, HIDDEN = 3 * len(BLURS) + 5, 64
NEGLIGIBLE = 1e-15  # Smaller numbers lead to subnormal ones, on which a CPU is very slow.
BUNDLED = Path(__file__).with_name("region5.safetensors")
MAX_BYTES = 2**24


class OtherNetworkError(InputError):
    """A saved edit is whole, but was not learned on this network."""


def describe(targets: Iterable[Square], side: int) -> Tensor:
    """(targets, side, side, INPUTS): where each cell lies, and how it lies from the target."""
    pixels = torch.tensor([pixel_of(as_square(target, "The target")) for target in targets])
    # Places run from -0.5 to 0.5 across the map, top row first.
    target = pixels[:, None, None] / PIXELS - 0.5
    cell = (torch.cartesian_prod(*[torch.arange(side)] * 2).view(side, side, 2) + 0.5) / side - 0.5
    offset = (cell - target) * side
    parts = [cell, target, torch.tensor([0.3])]
    for width, height in BLURS.items():
        blur = height * torch.exp(-(offset / width).square().sum(3, keepdim=True) / 2)
        blur[blur < NEGLIGIBLE] = 0
        parts += [blur, blur * offset / width]
    return torch.cat([part.expand(*offset.shape[:3], -1) for part in parts], 3)


class Painter(NamedTuple):
    """A network with one hidden layer, which paints one layer's edit a cell at a time."""

    hidden: Tensor  # (INPUTS, HIDDEN)
    keep: Tensor  # (INPUTS + HIDDEN, channels)
    add: Tensor  # (INPUTS + HIDDEN, channels)

    @classmethod
    def blank(cls, policy: Policy, layer: str) -> Painter:
        outputs = (torch.zeros(INPUTS + HIDDEN, shape_of(policy, layer)[0]) for _ in range(2))
        return cls(torch.zeros(INPUTS, HIDDEN), *outputs)


@dataclass(frozen=True, eq=False)
class Retargeting:
    """Call it with a target square, to get the edit that sends the mouse there in any maze."""

    painters: dict[str, Painter]  # By layer, in running order.
    digest: str  # Of the network that it was learned on.
    limit: float | None = None  # On the norm of the change. With one, the edit only adds.
    losses: list[float] = field(default_factory=list)  # On each step's frames, before the step.

    @property
    def layers(self) -> list[str]:
        return list(self.painters)

    def maps(self, targets: Collection[Square]) -> dict[str, tuple[Tensor, Tensor]]:
        """By layer, `keep` and `add`, which broadcast to (targets, channels, rows, columns)."""
        described = {side: describe(targets, side) for side in set(map(cells_across, self.layers))}
        maps = {}
        for layer, painter in self.painters.items():
            inputs = described[cells_across(layer)]
            features = torch.cat([inputs, (inputs @ painter.hidden).relu()], 3)
            keep = torch.ones(1, 1, 1, 1) if self.limit else 1 + features @ painter.keep
            maps[layer] = keep.movedim(3, 1), (features @ painter.add).movedim(3, 1)
        if self.limit is None:
            return maps
        squares = torch.stack([add.square().sum((1, 2, 3), True) for _, add in maps.values()])
        shrink = self.limit / squares.sum(0).clamp(min=self.limit**2).sqrt()
        return {layer: (keep, shrink * add) for layer, (keep, add) in maps.items()}

    @ordinary_tensors()
    def __call__(self, target: Square) -> Edit | Edits:
        edits = [Edit(layer, keep[0], add[0]) for layer, (keep, add) in self.maps([target]).items()]
        return edits[0] if len(edits) == 1 else Edits(edits)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """As a safetensors file, which `load_retargeting` reads."""
        tensors = {"losses": torch.tensor(self.losses, dtype=torch.float32)}
        for layer, painter in self.painters.items():
            tensors |= {f"{layer}.{name}": matrix for name, matrix in painter._asdict().items()}
        facts = json.dumps({"layers": self.layers, "digest": self.digest, "limit": self.limit})
        content = safetensors.torch.save(tensors, {"retargeting": facts})
        save_file(path, content, "learned edit", overwrite)

    def __repr__(self) -> str:
        limit = "" if self.limit is None else f", of norm up to {self.limit:.3g}"
        return f"<Retargeting at {', '.join(self.layers)}{limit}>"


def as_layers(layers: str | Iterable[str]) -> list[str]:
    """One or several, in running order."""
    given = [layers] if isinstance(layers, str) or not isinstance(layers, Iterable) else [*layers]
    if not given or not all(isinstance(layer, str) and layer in ALLOWED for layer in given):
        raise InputError(f"The layers must be among {', '.join(ALLOWED)}, not {layers!r}.")
    return [layer for layer in ALLOWED if layer in given]


def as_limit(limit: float | None) -> float | None:
    try:
        if limit is None or (not isinstance(limit, bool) and 1e-6 <= limit <= 1e6):
            return limit and float(limit)
    except (TypeError, ValueError, RuntimeError):
        pass
    raise InputError(f"The limit must be None or a number from 1e-6 to 1e6, not {limit!r}.")


@ordinary_tensors()
def load_retargeting(policy: Policy, path: str | Path | None = None) -> Retargeting:
    """An edit that was saved for this very network; without `path`, the one bundled for region5.

    The file is read as data, so it cannot run code.
    """
    as_policy(policy)
    what = "The bundled edit" if path is None else f"The file {path}"
    learned = _read(BUNDLED if path is None else typed_path(path), what)
    if learned.digest != policy.digest:
        raise OtherNetworkError(
            f"{what} was learned on another network than {policy.name}, whose own edit "
            "learn_retargeting(policy) will find."
        )
    for layer, painter in learned.painters.items():
        for matrix, blank in zip(painter, Painter.blank(policy, layer), strict=True):
            if matrix.shape != blank.shape or not matrix.isfinite().all():
                raise InputError(f"{what} is damaged: its weights are misshapen or not finite.")
    return learned


def _read(path: Path, what: str) -> Retargeting:
    try:
        with path.open("rb") as file:
            if len(file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise InputError(f"{what} is over the limit of 16 MB for a learned edit.")
    except OSError as error:
        raise InputError(f"{what} cannot be read: {error.strerror}.") from None
    try:
        with safetensors.safe_open(path, "pt") as saved:
            facts = json.loads(saved.metadata()["retargeting"])
            # Copies, since the file may be replaced while they are in use.
            tensors = {name: saved.get_tensor(name).float().clone() for name in saved.keys()}  # noqa: SIM118
        painters = {
            layer: Painter._make(tensors[f"{layer}.{name}"] for name in Painter._fields)
            for layer in as_layers(facts["layers"])
        }
        losses = tensors["losses"].tolist()
        return Retargeting(painters, facts["digest"], as_limit(facts["limit"]), losses)
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{what} is damaged, or not one that a learned edit's save wrote."
        ) from None
