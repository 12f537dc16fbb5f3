"""The learner: its examples, its gradient, the edit that it returns, and that edit's file."""

import copy
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

import mazelens as ml
from judges import ACTIONS_OF_MOVE
from mazelens.engine import split
from mazelens.studies.learned import comparison, controls, edit, learner
from mazelens.world.grid import cell_of

squares = st.tuples(st.integers(0, 24), st.integers(0, 24))


@pytest.fixture(scope="module")
def learned(narrow):
    return ml.learn_retargeting(narrow, steps=2)


def weights(learned):
    return [matrix for painter in learned.painters.values() for matrix in painter]


def changed(learned, change):
    painters = {at: edit.Painter(*map(change, painter)) for at, painter in learned.painters.items()}
    return replace(learned, painters=painters)


def hooked(policy, frames, maps):
    """The actions' logits from a plain forward pass, under a torch hook for each layer's maps."""
    with ExitStack() as hooks:
        for layer, (keep, add) in maps.items():
            module = policy.embedder.get_submodule(layer)
            hooks.enter_context(
                module.register_forward_hook(lambda *c, k=keep, a=add: k * c[2] + a)
            )
        return policy(policy.images(frames))[0]


def test_a_short_run_sends_the_mouse_to_more_targets(policy):
    maze = ml.Maze.from_seed(1305)
    targets = [square for square, steps in maze.routes.steps.items() if 0 < steps < 14][::3]
    learned = ml.learn_retargeting(policy, steps=16)
    before, after = (
        ml.retargeting_heatmap(policy, maze, edit_for, targets).path_probability.mean()
        for edit_for in (None, learned)
    )
    assert after > before + 0.05
    assert len(learned.losses) == 16
    assert np.mean(learned.losses[-4:]) < np.mean(learned.losses[:4])


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_seed_fixes_the_result_and_nothing_else_is_touched(narrow, learned, mode):
    thawed = copy.deepcopy(narrow).requires_grad_(True)
    state = torch.get_rng_state()
    with mode():
        again = ml.learn_retargeting(thawed, steps=2)
    assert all(map(torch.equal, weights(again), weights(learned)))
    assert not any(
        map(torch.equal, weights(ml.learn_retargeting(narrow, 1, steps=2)), weights(learned))
    )
    assert thawed.digest == narrow.digest
    assert all(weight.requires_grad and weight.grad is None for weight in thawed.parameters())
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("layers", [learner.LAYERS, "block2.res1", ["relu3", "block3.conv"]])
def test_a_trace_takes_the_edit_as_one_argument(narrow, maze, layers):
    learned = changed(ml.learn_retargeting(narrow, steps=2, layers=layers), lambda w: 5 * w)
    assert set(learned.layers) == ({layers} if isinstance(layers, str) else set(layers))
    made = learned((18, 6))
    assert isinstance(made, ml.Edit) == isinstance(layers, str)
    trace, frames = ml.Trace(narrow, maze), [ml.render(maze)]
    expected = hooked(narrow, frames, learned.maps([(18, 6)]))
    assert not expected.requires_grad
    torch.testing.assert_close(trace.read("logits", [maze.start], made), expected)
    assert not torch.allclose(trace.read("logits", [maze.start]), expected)


def test_the_controls_take_an_edit_at_several_layers(narrow, maze, learned):
    trace = ml.Trace(narrow, maze)
    plain = trace.field(squares=[maze.start]).probabilities
    faded = trace.field(controls.scaled(learned, 0)((18, 6)), squares=[maze.start]).probabilities
    np.testing.assert_allclose(faded, plain, atol=1e-7)
    share = comparison.cheese_share(lambda target: learned((18, 6)), [3]).share["the whole edit"]
    added = learned.maps([(18, 6)])["block2.res1"][1][0].square()
    assert share == pytest.approx(float(added[3].sum() / added.sum()), rel=1e-3)


def test_under_a_limit_the_edit_only_adds_and_never_more(narrow):
    limited = ml.learn_retargeting(narrow, steps=3, limit=0.001)
    for target in (0, 0), (12, 12), (24, 3):
        assert all(one.keep == 1 for one in limited(target))
        added = torch.cat([one.add.flatten() for one in limited(target)])
        assert float(added.norm()) == pytest.approx(0.001, rel=1e-4)


@given(squares)
def test_the_narrowest_blur_lies_over_the_target(target):
    spot = edit.describe([target], 16)[0, :, :, 5]
    assert spot[cell_of(target)] == spot.max() >= 0.99


def test_an_edit_does_not_depend_on_the_rest_of_the_batch(learned):
    targets = [(0, 0), (12, 13), (24, 3)]
    for method in learned, replace(learned, limit=1e-4):
        alone = torch.stack([method(target)[-1].add for target in targets])
        torch.testing.assert_close(
            method.maps(targets)["block3.res1"][1], alone, rtol=1e-3, atol=1e-9
        )


@given(st.integers(2000, 3000))
def test_each_example_is_a_right_move_on_a_route_that_passes_no_cheese(seed):
    maze = ml.Maze.from_seed(seed)
    for square, target, move in learner.draw(maze, 10, np.random.default_rng(seed)):
        assert (square, maze.step(square, move)) in pairwise(maze.routes.to(target))
        assert maze.cheese not in maze.routes.to(target)[:-1]


def test_shared_steps_count_for_less_and_junctions_for_more():
    maze = ml.Maze.from_text(".##\n.##\n...")
    drawn = Counter(learner.draw(maze, 20_000, np.random.default_rng(0)))
    # Each arm has two targets. Both routes leave the junction, and one goes on from there.
    junction = 2 / np.sqrt(2)
    expected = np.array([1, 1, *[junction] * 4])
    shares = np.sort(list(drawn.values())) / 20_000
    np.testing.assert_allclose(shares, expected / expected.sum(), atol=0.01)


def test_a_step_away_from_the_target_counts_for_more():
    hook = ml.Maze.from_text("...\n.#.\n.#.")
    drawn = Counter(learner.draw(hook, 20_000, np.random.default_rng(0)))
    away, towards = (drawn[hook.start, end, ml.MOVES.index("up")] for end in [(11, 13), (13, 13)])
    assert away / towards == pytest.approx(learner.AWAY_WEIGHT, rel=0.15)


def test_training_sees_no_scored_level_and_mostly_cheese(monkeypatch):
    seeds, build, rng = [], ml.Maze.from_seed, np.random.default_rng(0)
    monkeypatch.setattr(ml.Maze, "from_seed", lambda seed: seeds.append(seed) or build(seed))
    assert 5 < sum(learner.training_maze(rng).cheese is None for _ in range(100)) < 30
    assert 2000 <= min(seeds) < max(seeds) < 100_000


def test_the_loss_and_gradient_are_those_of_a_plain_forward_pass(narrow, maze, learned):
    drawn = learner.draw(maze, 20, np.random.default_rng(0))
    places, targets, moves = map(np.array, zip(*drawn, strict=True))
    frames = np.array([ml.render(maze, place) for place in places])
    batch = learner.Batch(split.activations(narrow, frames, learned.layers[0]), targets, moves)

    ours, free = (changed(learned, lambda w: w.clone().requires_grad_()) for _ in range(2))
    actions = hooked(narrow, frames, free.maps(targets)).softmax(1)
    right = torch.stack([p[ACTIONS_OF_MOVE[m]].sum() for p, m in zip(actions, moves, strict=True)])
    expected = ((1 - right**learner.DAMPING) / learner.DAMPING).mean()
    expected.backward()
    assert learner.loss_and_gradient(narrow, ours, batch) == pytest.approx(
        expected.item(), abs=1e-4
    )
    for one, other in zip(weights(ours), weights(free), strict=True):
        assert (one.grad - other.grad).norm() < 1e-2 * other.grad.norm()


@pytest.mark.parametrize("limit", [None, 1e-4])
def test_a_saved_edit_comes_back_the_same(narrow, learned, tmp_path, limit):
    saved = replace(learned, limit=limit)
    saved.save(path := tmp_path / "edit")
    loaded = ml.load_retargeting(narrow, path)
    path.write_bytes(b"")  # What was loaded no longer depends on the file.
    torch.testing.assert_close(loaded.maps([(3, 4)]), saved.maps([(3, 4)]), rtol=0, atol=0)
    assert loaded.losses == pytest.approx(saved.losses)


def test_saving_replaces_a_file_only_if_asked(narrow, learned, tmp_path):
    (path := tmp_path / "edit").write_text("precious")
    with pytest.raises(ml.InputError, match="exists"):
        learned.save(path)
    assert path.read_text() == "precious"
    learned.save(path, overwrite=True)
    assert ml.load_retargeting(narrow, path).layers == learned.layers


def test_another_network_is_refused(narrow, learned, tmp_path):
    learned.save(tmp_path / "edit")
    for network, path in (ml.untrained_policy(1, seed=1), tmp_path / "edit"), (narrow, None):
        with pytest.raises(ml.InputError, match="another network"):
            ml.load_retargeting(network, path)


def test_other_files_are_refused(narrow, learned, tmp_path):
    learned.save(tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-9])
    torch.save(weights(learned), tmp_path / "pickle")
    safetensors.torch.save_file({"add": torch.ones(3)}, tmp_path / "bare")
    changed(learned, lambda w: w * np.nan).save(tmp_path / "nan")
    changed(learned, lambda w: w[:3].clone()).save(tmp_path / "small")
    for name in "cut", "pickle", "bare", "nan", "small":
        with pytest.raises(ml.InputError, match="damaged"):
            ml.load_retargeting(narrow, tmp_path / name)
    with pytest.raises(ml.InputError, match="cannot be read"):
        ml.load_retargeting(narrow, tmp_path / "absent")


def test_the_bundled_edit_is_a_whole_run_and_beats_the_cheese(policy, maze):
    bundled = ml.load_retargeting(policy)
    assert (*bundled.layers, len(bundled.losses)) == (*learner.LAYERS, learner.STEPS)
    trace, route = ml.Trace(policy, maze), maze.routes.to((18, 6))
    assert trace.field(bundled(route[-1]), squares=route).arrives(route[-1])
    assert not trace.field(squares=route).arrives(route[-1])


@pytest.mark.parametrize(
    "bad",
    [
        *({"steps": steps} for steps in (0, 10**9, 1.5)),
        *({"limit": limit} for limit in (0, np.nan, "3")),
        *({"layers": layers} for layers in ("fc", ["input"], [], 3)),
        {"seed": -1},
    ],
)
def test_bad_settings_are_refused(narrow, bad):
    with pytest.raises(ml.InputError, match=next(iter(bad))):
        ml.learn_retargeting(narrow, **bad)


def test_a_name_a_bad_square_and_another_width_are_refused(learned, policy, maze):
    with pytest.raises(ml.InputError, match="load_policy"):
        ml.learn_retargeting("region5")
    with pytest.raises(ml.InputError, match="target"):
        learned((25, 0))
    with pytest.raises(ml.InputError, match="does not fit"):
        ml.retargeting_heatmap(policy, maze, learned, [maze.corner])
