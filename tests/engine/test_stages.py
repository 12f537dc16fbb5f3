"""Tiles and skipped zeros, judged by torch's own convolution and by a plain forward pass."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

import mazelens as ml
from judges import hooked, hooked_at, lively_policy
from mazelens.engine import sparse, split, tiles

FRAMES = np.array([ml.render(ml.Maze.from_seed(seed)) for seed in range(19)])
sizes, seeds = st.integers(1, 7), st.integers(0, 999)


def drawn(seed, *shape, share=1.0):
    rng = np.random.default_rng([seed, *shape])
    numbers = rng.normal(size=shape).ravel()
    numbers[rng.permutation(numbers.size)[int(share * numbers.size) :]] = 0
    return torch.tensor(numbers.reshape(shape), dtype=torch.float32)


@given(seeds, sizes, sizes, st.sampled_from([4, 8, 16]))
def test_tiles_give_a_convolution(seed, frames, channels, side):
    maps, weight = drawn(seed, frames, channels, side, side), drawn(seed, channels, channels, 3, 3)
    tiled = tiles.convolve(maps, tiles.kernel(weight))
    torch.testing.assert_close(tiled, F.conv2d(maps, weight, padding=1), atol=1e-4, rtol=0)


@given(seeds, st.tuples(sizes, sizes, sizes, sizes), sizes, st.sampled_from([0, 0.05, 0.25]))
def test_skipping_zeros_gives_a_convolution(seed, shape, outputs, share):
    maps, weight = drawn(seed, *shape, share=share), drawn(seed, outputs, shape[1], 3, 3)
    spread = sparse.spread(maps, sparse.kernel(weight))
    torch.testing.assert_close(spread, F.conv2d(maps, weight, padding=2))


@given(seeds, st.integers(0, 7), sizes, st.sampled_from([0, 0.2, 1]))
def test_skipping_zeros_gives_a_product(seed, frames, outputs, share):
    vectors, matrix = drawn(seed, frames, 30, share=share), drawn(seed, 30, outputs)
    torch.testing.assert_close(sparse.times(vectors, matrix), vectors @ matrix)


@pytest.fixture
def taken(monkeypatch):
    """The shortcuts that have run, so that a test cannot pass by missing them."""
    names = set()
    for module, name in (tiles, "convolve"), (sparse, "times"), (sparse, "spread"):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *x, f=real: names.add(f.__name__) or f(*x))
    return names


@pytest.mark.parametrize("name", ml.BUNDLED)
def test_a_batch_gives_the_logits_of_a_plain_pass(name, taken):
    policy = ml.load_policy(name)
    logits = split.action_logits(policy, split.activations(policy, FRAMES))
    torch.testing.assert_close(logits, hooked(policy, FRAMES)[0], atol=1e-4, rtol=0)
    assert taken == {"convolve", "times"}


def test_windows_that_skip_zeros_give_the_logits_of_a_plain_pass(policy, maze, taken):
    trace, edit = ml.Trace(policy, maze), ml.set_at((12, 8), [94, 114], 30.0)
    frames = [ml.render(maze, square) for square in trace.squares]
    expected = hooked(policy, frames, [(edit.layer, edit)])[0]
    (logits,) = trace.logits([(edit, trace.squares)])
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)
    assert "spread" in taken


def gradient(f, x):
    return torch.autograd.grad(f(x := x.clone().requires_grad_())[:, 0].sum(), x)[0]


def curvature(f, x):
    return torch.func.grad(lambda x: torch.func.grad(lambda x: f(x)[0, 0])(x).square().sum())(x)


@pytest.mark.parametrize(
    "derivative",
    [
        gradient,
        curvature,
        lambda f, x: torch.func.jvp(f, (x,), (x.flip(0),))[1],
        lambda f, x: torch.func.vmap(f, 1)(torch.stack([x, 2 * x], 1)),
    ],
)
def test_derivatives_are_those_of_the_modules(derivative, taken):
    policy = lively_policy()
    hidden = hooked_at(policy, FRAMES, "block3.pool")

    def plain(x):
        body = policy.embedder
        return policy.fc_policy(body[3:](body.block3[2:](x))).log_softmax(1)

    def ours(x):
        return split.action_logits(policy, x, "block3.pool").log_softmax(1)

    found, expected = derivative(ours, hidden), derivative(plain, hidden)
    assert taken == {"convolve", "times"}
    assert 0 < (found - expected).norm() < 1e-4 * expected.norm()


def test_a_change_of_weights_is_followed_and_weights_that_learn_get_their_gradients():
    policy = lively_policy()
    weights = policy.embedder.block3.conv.weight, policy.embedder.fc.weight
    for weight in weights:
        before = split.run(policy, policy.images(FRAMES))["logits"]
        weight.data *= -1
        after = split.run(policy, policy.images(FRAMES))["logits"]
        torch.testing.assert_close(after, hooked(policy, FRAMES)[0], atol=1e-4, rtol=0)
        assert (after - before).abs().max() > 0.01
    policy.requires_grad_(True)
    ours, plain = split.run(policy, x := policy.images(FRAMES))["logits"], policy(x)[0]
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), weights) for y in (ours, plain)))
