"""Learning, by gradient descent on a frozen network, the edit that sends the mouse to a target.

The loop comes first, and then what it uses: the loss and the examples.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mazelens.engine import split
from mazelens.engine.edits import Rewrite
from mazelens.engine.scenes import Scenes
from mazelens.errors import whole_number
from mazelens.policy.checkpoints import ordinary_tensors
from mazelens.policy.network import Policy, as_policy
from mazelens.progress import progress
from mazelens.studies.learned.edit import NEGLIGIBLE, Painter, Retargeting, as_layers, as_limit
from mazelens.world.grid import FACINGS, MAX_SEED, WORLD, Square, move_between
from mazelens.world.levels import size_of
from mazelens.world.maze import Maze

LAYERS = "block2.pool", "block2.res1", "block2.res2", "block3.pool", "block3.res1"
STEPS = 1500
MAX_STEPS = 100_000
HIDDEN_RATE, KEEP_RATE, ADD_RATE = 0.00375, 0.0125, 0.025  # They fall to zero by the last step.
LATER_RATE = 0.4  # The first layer leads: those after it learn this much more slowly.
LIMITED_RATE = 6  # Under a limit, a step cannot make the edit too large, so it can be bolder.
WARM_UP = 10
CLIP = 0.01  # Below any gradient's length, so that a rare hard batch does not throw Adam off.
DAMPING = 0.3

TRAINING_SEEDS = range(2000, 100_000)  # Clear of every level that is scored.
BATCH = 32  # Frames per step, each from a different maze. They must fit one of `split`'s batches.
EXAMPLES_PER_MAZE = 50
WITH_CHEESE = 0.85  # The share of mazes that keep theirs.
JUNCTION_WEIGHT, AWAY_WEIGHT = 2, 3


@ordinary_tensors()
def learn_retargeting(
    policy: Policy,
    seed: int = 0,
    steps: int = STEPS,
    *,
    layers: str | Iterable[str] = LAYERS,
    limit: float | None = None,
) -> Retargeting:
    """Learn an edit at `layers` that depends on the target square alone.

    With `limit`, the edit only adds, and what it adds never has a greater norm. It starts from no
    edit, and the network is left as it was. The default steps take five minutes on one core.
    """
    rng = np.random.default_rng(whole_number(seed, "The seed", 0, MAX_SEED))
    steps = whole_number(steps, "steps", 1, MAX_STEPS)
    painters = {layer: Painter.blank(policy, layer) for layer in as_layers(layers)}
    learned = Retargeting(painters, as_policy(policy).digest, as_limit(limit))
    with _frozen(policy):
        _descend(policy, learned, steps, rng)
    return learned


@contextmanager
def _frozen(policy: Policy) -> Iterator[None]:
    """Only frozen weights take the engine's shortcuts, which round differently."""
    with ExitStack() as undo:
        for weight in policy.parameters():
            undo.callback(weight.requires_grad_, weight.requires_grad)
            weight.requires_grad_(False)
        yield


def _descend(policy: Policy, learned: Retargeting, steps: int, rng: np.random.Generator) -> None:
    examples = batches(policy, first := learned.layers[0], rng)
    with torch.no_grad():
        typical = split.run(policy, next(examples).hidden, start=first, read=learned.layers)
    weights, rates = [], []
    for layer, painter in learned.painters.items():
        painter.hidden.copy_(torch.tensor(rng.normal(0, 0.2, painter.hidden.shape)))
        pace = 1 if layer == first else LATER_RATE
        spread = float(typical[layer].std())  # So that one rate suits any layer and network.
        weights += [matrix.requires_grad_() for matrix in painter]
        rates += [HIDDEN_RATE, pace * KEEP_RATE, pace * ADD_RATE * spread]

    adam = torch.optim.Adam([{"params": matrix} for matrix in weights], betas=(0.9, 0.99))
    for step in progress(range(steps), "Learning"):
        schedule = min((step + 1) / WARM_UP, 1 - step / steps)
        schedule *= LIMITED_RATE if learned.limit else 1
        for group, rate in zip(adam.param_groups, rates, strict=True):
            group["lr"] = rate * schedule
        learned.losses.append(loss_and_gradient(policy, learned, next(examples)))
        torch.nn.utils.clip_grad_norm_(weights, CLIP)
        adam.step()
        adam.zero_grad()
    for matrix in weights:
        matrix.requires_grad_(False)


def loss_and_gradient(policy: Policy, learned: Retargeting, batch: Batch) -> float:
    """The mean of (1 - p**DAMPING) / DAMPING, for the right move's probability p.

    Its gradient is left on the weights. It is that of -log p, with each example weighted by
    p**DAMPING: some routes are beyond the network under any edit, and would drown out the rest.
    """
    with split.full_precision(policy.device):
        maps = learned.maps(batch.targets)
        edits = [Rewrite(layer, partial(_affine, *maps[layer])) for layer in maps]
        logits = split.run(policy, batch.hidden, edits, start=learned.layers[0])["logits"]
        logits.register_hook(partial(F.hardshrink, lambd=NEGLIGIBLE))
        right = split.fold(logits)[range(len(batch.moves)), batch.moves]
        loss = (1 - (DAMPING * right).exp()).mean() / DAMPING
        loss.backward(inputs=[w for painter in learned.painters.values() for w in painter])
    return loss.item()


def _affine(keep: Tensor, add: Tensor, hidden: Tensor, _: object) -> Tensor:
    """As an `Edit` does, without the copies and checks that it would make at every step."""
    return (keep.to(hidden.device) * hidden).add_(add.to(hidden.device))


class Batch(NamedTuple):
    hidden: Tensor  # (BATCH, channels, rows, columns)
    targets: np.ndarray  # (BATCH, 2)
    moves: np.ndarray  # (BATCH,)


def batches(policy: Policy, layer: str, rng: np.random.Generator) -> Iterator[Batch]:
    """An endless supply of examples: a frame, a target, and the right move towards it."""
    scenes, slots = Scenes(policy, layer, BATCH), range(BATCH)
    while True:
        mazes = [training_maze(rng) for _ in slots]
        with torch.no_grad():
            scenes.load(slots, mazes)
        for examples in zip(*(draw(maze, EXAMPLES_PER_MAZE, rng) for maze in mazes), strict=True):
            squares, targets, moves = map(np.array, zip(*examples, strict=True))
            with torch.no_grad():
                hidden = scenes.activations(slots, squares, rng.integers(len(FACINGS), size=BATCH))
            yield Batch(hidden, targets, moves)


def training_maze(rng: np.random.Generator) -> Maze:
    """A level, with its cheese anywhere or nowhere. Wide ones are harder, and come up far more."""
    while True:
        seed = int(rng.integers(TRAINING_SEEDS.start, TRAINING_SEEDS.stop))
        if rng.random() < (size_of(seed) / WORLD) ** 4:
            maze = Maze.from_seed(seed)
            return maze if rng.random() < WITH_CHEESE else maze.with_cheese(None)


def draw(maze: Maze, count: int, rng: np.random.Generator) -> list[tuple[Square, Square, int]]:
    """(square, target, right move), from the routes that lead from the start and pass no cheese.

    Most steps of most routes follow one trunk, on which the mouse would go the right way anyhow.
    So a step counts for less the more routes share it, and for more if it leaves a junction or
    leads away from the target.
    """
    routes = [maze.routes.to(target) for target in maze.routes.previous]
    steps = [
        (*s, route[-1])
        for route in routes
        if maze.cheese not in route[:-1]
        for s in pairwise(route)
    ]
    sharing, ways_on = (
        Counter(ahead for _, ahead, _ in steps),
        Counter(maze.routes.previous.values()),
    )

    def weight(square: Square, ahead: Square, target: Square) -> float:
        junction = JUNCTION_WEIGHT if ways_on[square] > 1 else 1
        away = AWAY_WEIGHT if math.dist(ahead, target) > math.dist(square, target) else 1
        return junction * away / math.sqrt(sharing[ahead])

    weights = np.array([weight(*step) for step in steps])
    drawn = (steps[n] for n in rng.choice(len(steps), count, p=weights / weights.sum()))
    return [(square, target, move_between(square, ahead)) for square, ahead, target in drawn]
