"""The game, for many mice side by side. A mouse's state is `2 * (row * 25 + col) + facing`."""

from __future__ import annotations

from itertools import count, product

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mazelens.policy.training.recipe import Recipe
from mazelens.world import pixels
from mazelens.world.grid import (
    FACINGS,
    MOVE_OF_ACTION,
    PIXELS,
    REWARD,
    TIMEOUT,
    WORLD,
    Square,
    beside,
    facing_index,
    turn,
)
from mazelens.world.levels import size_of
from mazelens.world.maze import Maze

FIRST_SEED = 1_000_000  # Every experiment uses seeds below this one.
STATES = 2 * WORLD * WORLD


def number_of(square: Square) -> int:
    return square[0] * WORLD + square[1]


# By action: the square ahead, which at the world's edge is the same one, and the next facing.
_NUMBERS = {square: number_of(square) for square in product(range(WORLD), range(WORLD))}
_AHEAD = np.array(
    [
        [_NUMBERS.get(beside(square, move), number) for move in MOVE_OF_ACTION]
        for square, number in _NUMBERS.items()
    ]
)
_TURN = np.array([[facing_index(turn(f, move)) for move in MOVE_OF_ACTION] for f in FACINGS])


class Levels:
    """Each level is built when first drawn, and then keeps 13 kB. Its picture is on `device`."""

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.recipe = recipe
        self.walls = np.zeros((recipe.levels, WORLD * WORLD), bool)
        self.start, self.cheese, self.size = np.zeros((3, recipe.levels), int)
        shape = recipe.levels, PIXELS, PIXELS, 3
        self._sceneries = torch.empty(shape, dtype=torch.uint8, device=device)
        states = np.array(list(np.ndindex(WORLD, WORLD, 2)))
        where, sprites = pixels.mouse_patches(states[:, :2], states[:, 2])
        self._mouse = [torch.tensor(part, device=device) for part in (*where, sprites)]

    def maze(self, level: int) -> Maze:
        """Level n has seed `FIRST_SEED + n`. If that is too wide, a later one stands in for it."""
        seeds = count(FIRST_SEED + int(level), self.recipe.levels)
        seed = next(seed for seed in seeds if size_of(seed) <= self.recipe.max_size)
        return Maze.from_seed(seed, self.recipe.region)

    def draw(self, how_many: int, rng: np.random.Generator) -> np.ndarray:
        """Random levels, ready to play."""
        levels = rng.integers(self.recipe.levels, size=how_many)
        self.build(levels)
        return levels

    def build(self, levels: np.ndarray) -> None:
        for level in np.unique(levels[self.size[levels] == 0]):
            maze = self.maze(level)
            assert maze.cheese is not None
            self.walls[level], self.size[level] = maze.walls.ravel(), maze.size
            self.start[level], self.cheese[level] = number_of(maze.start), number_of(maze.cheese)
            self._sceneries[level].copy_(torch.from_numpy(pixels.scenery(maze)), non_blocking=True)

    def images(self, levels: Tensor, states: Tensor) -> Tensor:
        """The network's input. It is put together on the device, so that no pixels travel."""
        rows, cols, sprites = (part[states] for part in self._mouse)
        frames = self._sceneries[levels]
        patches = torch.arange(len(frames), device=frames.device)[:, None, None], rows, cols
        frames[patches] = pixels.over(sprites, frames[patches].int()).byte()
        return frames.permute(0, 3, 1, 2) / 255


class Games:
    """A mouse starts its next level as soon as one ends."""

    def __init__(self, levels: Levels, mice: int, rng: np.random.Generator) -> None:
        self.levels, self.rng = levels, rng
        self.level, self.state, self.age = np.zeros((3, mice), np.int64)
        self._ended: list[np.ndarray] = []
        self._begin(np.arange(mice))

    def step(self, mice: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move these mice. Returns their rewards, and whether their episodes ended."""
        level, (square, facing) = self.level[mice], np.divmod(self.state[mice], 2)
        ahead = _AHEAD[square, actions]
        square = np.where(self.levels.walls[level, ahead], square, ahead)
        self.state[mice] = 2 * square + _TURN[facing, actions]
        self.age[mice] = age = self.age[mice] + 1
        won = square == self.levels.cheese[level]
        done = won | (age >= TIMEOUT)
        if done.any():
            self._ended.append(np.column_stack([won, age, self.levels.size[level]])[done])
            self._begin(mice[done])
        return won * REWARD, done

    def take_episodes(self) -> pd.DataFrame:
        """The episodes that have ended since the last call."""
        ended, self._ended = np.vstack([np.zeros((0, 3), int), *self._ended]), []
        return pd.DataFrame(ended, columns=["won", "length", "size"])

    def snapshot(self) -> Tensor:
        return torch.from_numpy(np.stack([self.level, self.state, self.age]))

    def restore(self, snapshot: Tensor) -> None:
        self.level[:], self.state[:], self.age[:] = snapshot.numpy()
        self.levels.build(self.level)

    def _begin(self, mice: np.ndarray) -> None:
        self.level[mice] = level = self.levels.draw(len(mice), self.rng)
        self.state[mice], self.age[mice] = 2 * self.levels.start[level], 0
