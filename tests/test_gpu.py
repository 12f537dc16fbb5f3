"""On a GPU, each instrument gives what it gives on a CPU. Without one, a stand-in is used."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import torch

import mazelens as ml
from judges import hooked_moves
from mazelens import views
from mazelens.engine import split
from mazelens.policy.training import trainer
from mazelens.policy.training.game import Levels
from policy.test_training_learns import RECIPE
from policy.test_training_resume import stop_after
from pretend_gpu import PretendGpu

needs_real = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")

MAZE = ml.Maze.from_seed(0)
DONOR, FORK = MAZE.with_cheese(None), MAZE.decision_square
SOME = [FORK, *MAZE.routes.to(MAZE.corner)[::3]]
MAZES = [ml.Maze.from_seed(seed) for seed in range(6)]
DIRECTIONS = torch.tensor(np.random.default_rng(0).normal(size=(2, 128)))


@pytest.fixture
def gpu():
    with nullcontext() if torch.cuda.is_available() else PretendGpu():
        yield ml.load_policy("region5", "cuda")


def test_tensors_of_the_two_devices_do_not_mix(gpu):
    hidden = ml.Trace(gpu, MAZE).at().values
    assert (hidden.is_cuda, hidden.cpu().is_cuda) == (True, False)
    with pytest.raises(RuntimeError, match="two devices"):
        hidden + hidden.cpu()
    with pytest.raises(TypeError, match=r"(?i)numpy"):
        hidden.numpy()


def test_a_field_is_that_of_a_plain_pass_and_leaves_the_gpus_settings(policy, gpu):
    before = torch.backends.cudnn.deterministic, torch.backends.cudnn.conv.fp32_precision
    field = ml.Trace(gpu, MAZE).field()
    assert np.abs(field.probabilities - hooked_moves(policy, MAZE, field.squares)).max() < 1e-4
    assert (torch.backends.cudnn.deterministic, torch.backends.cudnn.conv.fp32_precision) == before


EDITS = {
    "set_at": lambda net: ml.set_at(FORK, [94, 114], 12.0),
    "add_at": lambda net: ml.add_at(FORK, DIRECTIONS[0].to(net.device)),
    "add": lambda net: ml.add(-ml.cheese_vector(net, MAZE)),
    "replace": lambda net: ml.replace([94, 114], ml.Trace(net, DONOR).at(), blend=0.7),
    "scale": lambda net: ml.scale(torch.arange(40, device=net.device), 0, layer="block1.res2"),
    "project_out": lambda net: ml.project_out(DIRECTIONS.to(net.device)),
    "patch": lambda net: ml.patch(DONOR, channels=[94, 114], squares=[MAZE.cheese]),
    "apply": lambda net: ml.apply(lambda hidden: hidden.clamp(max=1), layer="fc"),
    "learned": lambda net: ml.load_retargeting(net)(FORK),
}


@pytest.mark.parametrize("make", EDITS.values(), ids=EDITS)
def test_an_edit_made_on_either_device_acts_alike_on_both(policy, gpu, make):
    first, *others = (
        ml.Trace(net, MAZE).field(make(maker), squares=SOME).probabilities
        for net in (policy, gpu)
        for maker in (policy, gpu)
    )
    assert np.abs(first - ml.Trace(policy, MAZE).field(squares=SOME).probabilities).max() > 1e-3
    assert np.abs(np.array(others) - first).max() < 1e-4


def gradient(net):
    hidden = split.activations(net, [ml.render(MAZE, FORK)]).requires_grad_()
    return torch.autograd.grad(split.log_moves(net, hidden)[0, 0], hidden)[0].sum((2, 3))


MEASURES = {
    "values": lambda net: list(ml.Trace(net, MAZE).field().values.values()),
    "read": lambda net: ml.Trace(net, MAZE).read("fc", [FORK]),
    "top_right_vector": lambda net: ml.top_right_vector(net, MAZE).values,
    "play": lambda net: [move for episode in ml.play(net, MAZES) for move in episode.moves],
    "reach_probability": lambda net: ml.reach_probability(net, MAZE),
    "collect": lambda net: ml.collect(net, MAZES, ["fc"])["fc"],
    "labels": lambda net: ml.collect(net, MAZES, ["fc"]).labels[["p_left", "value"]],
    "channels": lambda net: ml.cheese_channels(net),
    "donors": lambda net: ml.draw_donors(net, FORK, 2, np.random.default_rng(0))[1].values,
    "choices": lambda net: ml.choices(net, MAZE, {"plain": [], "hidden": DONOR}),
    "by channel": lambda net: ml.patch_sweep(net, MAZE, DONOR).recovered,
    "by cell": lambda net: ml.patch_sweep(net, MAZE, DONOR, over="cell").recovered,
    "attribute": lambda net: ml.attribute(net, MAZE, layer="fc").table(),
    "heatmap": lambda net: ml.retargeting_heatmap(net, MAZE, lambda t: ml.set_at(t, [94], 30.0)),
    "gradient": gradient,
    "learning": lambda net: ml.learn_retargeting(net, steps=2).losses,
}


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_a_measure_is_the_same_on_both(policy, gpu, measure):
    def numbers(net):
        found = measure(net)
        found = found.select_dtypes(["number", bool]) if isinstance(found, pd.DataFrame) else found
        return np.array(found.tolist() if torch.is_tensor(found) else found, float)

    expected, found = numbers(policy), numbers(gpu)
    assert expected.any()
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
    assert np.array_equal(numbers(gpu), found)


def test_results_from_a_gpu_draw_themselves(gpu):
    trace, (episode,) = ml.Trace(gpu, MAZE), ml.play(gpu, [MAZE], max_steps=3)
    for result in trace.field(), episode, ml.attribute(gpu, MAZE):
        assert result._repr_png_().startswith(b"\x89PNG")
    views.draw_channel(trace.at()[94], ax := views.panels(1, 1)[1][0])
    assert np.array_equal(ax.collections[0].get_array(), trace.at().values[94].cpu())


@needs_real
def test_one_episode_takes_little_of_the_gpus_memory(gpu):
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert next(ml.play(gpu, [MAZE])).moves
    assert torch.cuda.max_memory_allocated() - before < 200e6


@needs_real
@pytest.mark.parametrize("then", ["cuda", "cpu"])
def test_a_run_begun_on_a_gpu_goes_on_anywhere_and_learns(tmp_path, then):
    stop_after(20, trainer.train, RECIPE, tmp_path / "tiny.pth", "cuda")
    learned = ml.load_policy(trainer.resume(tmp_path / "tiny.pth", then))
    mazes = map(Levels(RECIPE, torch.device("cpu")).maze, range(4))
    direct = [ml.reach_probability(learned, m, max_steps=m.routes.steps[m.cheese]) for m in mazes]
    assert np.mean(direct) > 0.8
