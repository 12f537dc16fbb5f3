"""The first part of the network, for a mouse anywhere in mazes that stay the same."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from mazelens.engine import split
from mazelens.engine.sites import earliest
from mazelens.engine.stock import stock_until
from mazelens.engine.windows import Baseline, Windows
from mazelens.policy.network import Policy
from mazelens.world import pixels
from mazelens.world.grid import PIXELS
from mazelens.world.maze import Maze

LAST_WINDOWED = "block2.res1"  # Past this layer, whole maps cost less than the mouse's window.


class Scenes:
    """Runs each maze once without the mouse; a frame then costs only the mouse's window.

    It is for the network as it is now: take a `Snapshot` to keep one for longer. A slot takes
    about 3 MB at the paper's width.
    """

    def __init__(self, policy: Policy, layer: str, capacity: int) -> None:
        self.policy, self.layer = policy, layer
        self.windowed = stock_until(policy, earliest(layer, LAST_WINDOWED))
        if self.windowed == "block1.conv":  # Copying its large maps is no faster than making them.
            self.windowed = "input"
        self.baseline = Baseline(policy, "input", self.windowed, capacity)
        self.sceneries = np.zeros((capacity, PIXELS, PIXELS, 3), np.uint8)

    def load(self, slots: Sequence[int], mazes: Sequence[Maze]) -> None:
        self.sceneries[list(slots)] = [pixels.scenery(maze) for maze in mazes]
        if self.baseline.stages:
            for first in range(0, len(slots), step := split.batch_size(self.policy)):
                batch = np.array(slots[first : first + step])
                self.baseline.record(batch, self.policy.images(self.sceneries[batch]))

    def activations(self, slots: ArrayLike, squares: ArrayLike, facings: ArrayLike) -> Tensor:
        """One batch of frames: for each, a maze's slot, the mouse's square and its facing."""
        slots = np.asarray(slots)
        if self.baseline.stages:
            (rows, cols), sprites = pixels.mouse_patches(squares, facings)
            floor = self.sceneries[slots[:, None, None], rows, cols].astype(np.int32)
            change = torch.tensor(pixels.over(sprites, floor) - floor, device=self.policy.device)
            corners = np.column_stack([rows[:, 0, 0], cols[:, 0, 0]])
            values = change.permute(0, 3, 1, 2).float() / 255
            hidden = self.baseline.rerun(Windows(slots, corners, values))
        else:
            hidden = self.policy.images(pixels.with_mouse(self.sceneries[slots], squares, facings))
        if self.windowed == self.layer:
            return hidden
        return split.run(self.policy, hidden, start=self.windowed, read=[self.layer])[self.layer]
