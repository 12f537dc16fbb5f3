"""Notebook 10: the form and loss that it shows, its measure, its panel, and claims L1 to L4."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from matplotlib.figure import Figure

import mazelens as ml
from mazelens.engine import split
from mazelens.studies.learned import learner
from mazelens.studies.retargeting import Dial
from notebook_code import load

NAME = "10_learned_retargeting"


@pytest.fixture(scope="module")
def nb(policy):
    return load(NAME, policy=policy)


def test_the_form_and_loss_that_are_shown_are_those_that_are_learned(nb, policy):
    maze, learned = ml.Maze.from_seed(26), ml.load_retargeting(policy)
    for made, (layer, painter) in zip(learned((3, 20)), learned.painters.items(), strict=True):
        painted = nb.paint(painter, layer, (3, 20))
        assert painted.layer == made.layer
        torch.testing.assert_close((painted.keep, painted.add), (made.keep, made.add))

    drawn = learner.draw(maze, 6, np.random.default_rng(0))
    squares, targets, moves = map(np.array, zip(*drawn, strict=True))
    frames = np.array([ml.render(maze, square) for square in squares])
    for painter in learned.painters.values():
        for matrix in painter:
            matrix.mul_(0.1).requires_grad_()  # A poor edit, so that the loss is not 0.
    batch = learner.Batch(split.activations(policy, frames, "block2.pool"), targets, moves)
    trace = ml.Trace(policy, maze)
    shown = [nb.loss(nb.right_move_probability(trace, s, t, learned(t))) for s, t, _ in drawn]
    assert learner.loss_and_gradient(policy, learned, batch) == pytest.approx(np.mean(shown), 1e-3)


@pytest.mark.parametrize("seed", [0, 40])
def test_the_targets_are_the_squares_that_the_cheese_does_not_cut_off(nb, seed):
    maze = ml.Maze.from_seed(seed)
    graph = nx.grid_2d_graph(25, 25).subgraph(maze.squares - {maze.cheese})
    assert set(nb.open_targets(maze)) == nx.descendants(graph, maze.start)
    assert nb.sample(seed, maze, 3)[:2] == nb.sample(seed, maze, 2)


def test_stopping_at_a_miss_gives_the_verdict_of_the_whole_field(nb, policy):
    trace = ml.Trace(policy, ml.Maze.from_seed(2), "relufc")
    field, targets = trace.field(), nb.open_targets(trace.maze)
    expected = [field.arrives(target) for target in targets]
    assert nb.arrive(trace, [(target, []) for target in targets]) == expected
    assert [nb.arrive(trace, [(target, [])])[0] for target in targets] == expected
    arrived = [target for target in targets if field.arrives(target)]
    assert arrived != targets
    assert max(trace.maze.routes.steps[target] for target in arrived) > 8


def test_the_plot_puts_each_method_at_its_own_norm(nb):
    keys = [*((method, 1) for method in nb.LOOKS), ("learned", 2), ("no edit", 0)]
    index = pd.MultiIndex.from_tuples(keys, names=["method", "multiple"])
    values = np.linspace(0.1, 0.7, len(keys))
    curve = pd.DataFrame({"value": values, "low": 0, "high": 1, "norm": 20.0}, index)
    curve.loc[("learned", 2), "norm"] = 30
    nb.draw_against_norm(curve.sort_index(), ax := Figure().add_subplot())
    drawn = {label: artist for artist, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    line = drawn["learned under the limit"].lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[1, 0.1], [1.5, 0.6]])
    assert drawn["no edit"].get_ydata()[0] == pytest.approx(0.7)


def test_the_panel_says_whether_the_path_reaches_the_target(policy):
    traces = {False: ml.Trace(policy, ml.Maze.from_seed(3).with_cheese(None))}
    nb = load(NAME, policy=policy, traces=traces, methods={"dial": Dial([94], 30)})

    def says(strength, row, col):
        return nb.draw_edit(Figure().add_subplot(), strength, "dial", row, col, with_cheese=False)

    assert says(1, 12, 14) == "The path reaches (12, 14)."
    assert says(0, 12, 14) == "The path misses (12, 14)."
    assert says(1, 11, 11).startswith("(11, 11) is a wall.")


def planted(**rates):
    """Arrivals in 60 mazes. A method that is not named arrives at a fifth of the targets."""
    methods = ["learned", "hand-set", "no edit", "opposite square"]
    table = pd.MultiIndex.from_product([range(60), methods], names=["seed", "method"]).to_frame(
        False
    )
    chances = [rates.get(method.split()[0], 0.2) for method in table.method]
    return table.assign(
        size=13, multiple=1, arrives=np.random.default_rng(0).binomial(3, chances) / 3
    )


@pytest.mark.parametrize(
    ("rates", "holds"),
    [
        ({"learned": 0.9}, True),
        ({}, False),
        ({"learned": 0.7, "opposite": 0.7}, False),  # It helps, but whatever the target.
        ({"learned": 0.5, "hand-set": 0.7}, False),
    ],
)
def test_each_rule_accepts_an_effect_and_refuses_its_placebo(nb, rates, holds):
    table = planted(**rates)
    claims = [
        nb.despite_cheese("L1", table, 13),
        nb.on_every_network({"one": planted(learned=0.9), "other": table}, 100),
        nb.at_equal_size(table),
    ]
    assert [claim.verdict == "holds" for claim in claims] == [holds] * 3
    assert nb.despite_cheese("L2", table, 25).verdict == "untested"
