"""Channels, heatmaps, vectors, decisions and donors."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import mazelens as ml
from judges import graph_of, plain_logits, plain_moves
from mazelens.studies import channels, decisions, donors, heatmaps
from mazelens.studies.vectors import with_corridor
from mazelens.world.grid import STEPS, cell_of

SMALL = ml.Maze.from_seed(3)


def hidden_of(policy, maze):
    seen = []
    plain_logits(policy, [ml.render(maze)], "block2.res1", lambda h: seen.append(h[0]) or h)
    return seen[0].numpy()


def test_the_default_networks_cheese_channels(policy):
    assert ml.cheese_channels(policy) == [94, 114, 98, 43, 83, 79, 106, 124]


def test_channel_scores_equal_a_plain_loop(policy):
    mazes = [ml.Maze.from_seed(seed) for seed in range(20)]
    present = [hidden_of(policy, maze)[43] for maze in mazes]
    absent = [hidden_of(policy, maze.with_cheese(None))[43] for maze in mazes]
    cells = [cell_of(maze.cheese) for maze in mazes]
    rise = np.mean([p[c] - a[c] for p, a, c in zip(present, absent, cells, strict=True)])
    peaks = np.array([divmod(one.argmax(), 16) for one in present])
    row = channels.channel_scores(policy, range(20)).loc[43]
    assert row.tracks == (np.abs(peaks - cells).max(1) <= 1).mean()
    assert (row.rise, row.score) == pytest.approx((rise, rise / np.std(absent)), rel=1e-4)


def test_without_cheese_channels_a_stand_in_is_named(policy):
    scores = pd.DataFrame({"tracks": [0.5, 0.1]}, index=[7, 2])
    assert list(channels.to_study(scores).index) == [7]
    assert "None of" in channels.summary(scores)
    assert channels.why_untestable(policy, scores) == "this policy has no cheese channel"


@pytest.mark.parametrize("condition", ["base", "edit", "cheese"])
def test_heatmaps_equal_scoring_each_target_on_its_own(policy, condition):
    if condition == "cheese":
        table = heatmaps.cheese_moved(policy, SMALL)
    else:
        dial = partial(ml.set_at, channels=[94], value=30) if condition == "edit" else None
        table = ml.retargeting_heatmap(policy, SMALL, dial)
    assert len(table) == len(SMALL.squares) - 1
    for row, col, probability, arrives in table.itertuples(index=False):

        def hook(hidden, cell=cell_of((row, col))):  # noqa: B008
            if condition == "edit":
                hidden[:, 94, cell[0], cell[1]] = 30
            return hidden

        route = nx.shortest_path(graph_of(SMALL), SMALL.start, (row, col))
        right = [STEPS.index(tuple(step)) for step in np.diff(route, axis=0)]
        maze = SMALL.with_cheese((row, col) if condition == "cheese" else None)
        moves = plain_moves(policy, maze, route[:-1], layer="block2.res1", hook=hook)
        chances = moves[range(len(right)), right].astype(float)
        assert probability == pytest.approx(chances.prod() ** (1 / len(right)), abs=1e-4)
        assert arrives == (moves[:, :4].argmax(1) == right).all()


def test_targets_in_one_cell_share_a_field_only_if_they_share_an_edit(policy):
    def by_square(target):
        return ml.Edit(
            "block2.res1", 0.0, torch.tensor(9.0 * target[1] - 80), (94,), cell_of(target)
        )

    together = ml.retargeting_heatmap(policy, SMALL, by_square)
    targets = heatmaps.targets_of(SMALL)
    alone = pd.concat(ml.retargeting_heatmap(policy, SMALL, by_square, [t]) for t in targets)
    assert list(together.path_probability) == pytest.approx(list(alone.path_probability), abs=1e-4)


def test_the_papers_levels_give_its_counts():
    mazes = [ml.Maze.from_seed(seed) for seed in range(100)]
    assert sum(len(heatmaps.targets_of(maze)) for maze in mazes) == 12_274
    assert max(decisions.decision_mazes(52)) < 100 <= max(decisions.decision_mazes(53))
    assert max(decisions.decision_mazes(200)) == 352


def test_the_corridor_and_its_vector(policy, maze):
    added = with_corridor(maze).squares - maze.squares
    assert added == {(row, 18) for row in range(19, 25)} | {(24, col) for col in range(18, 25)}
    expected = hidden_of(policy, with_corridor(maze)) - hidden_of(policy, maze)
    assert np.allclose(ml.top_right_vector(policy, maze), expected, atol=1e-4)
    assert ml.top_right_vector(policy, ml.Maze.from_seed(17)).norm() == 0


def test_the_count_runs_from_the_sure_channels_to_the_possible_ones():
    # Of 200 mazes, Wilson's interval is about 0.07 wide on each side.
    scores = pd.DataFrame({"tracks": [0.9, 0.6, 0.55, 0.5, 0.45, 0.4]})
    assert channels.count(scores) == (3, 2, 5)
    assert channels.count(scores, mazes=20) == (3, 1, 6)


@given(st.tuples(st.integers(0, 24), st.integers(0, 24)))
def test_a_donor_can_be_found_for_any_square_or_is_refused_at_once(square):
    if square in donors.CHEESE_SQUARES:
        assert ml.random_maze(np.random.default_rng(0), cheese=square).cheese == square
    else:
        with pytest.raises(ml.InputError, match="No level"):
            ml.random_maze(np.random.default_rng(0), cheese=square)


def test_donors_differ_but_all_light_the_cheese_channel_at_their_square(policy):
    lent = donors.draw_donors(policy, (8, 16), 3, np.random.default_rng(0))
    peaks = np.array([divmod(donor[94].argmax(), 16) for donor in lent])
    assert np.abs(peaks - cell_of((8, 16))).max() <= 1
    assert len({donor.norm() for donor in lent}) == 3
    with pytest.raises(ml.InputError, match="number of donors"):
        donors.draw_donors(policy, (8, 16), 0, np.random.default_rng(0))


def test_choices_read_the_two_branches_in_the_order_asked(policy, maze):
    hidden, halve = maze.with_cheese(None), ml.scale(range(128), 0.5)
    table = decisions.choices(policy, maze, {"hidden": hidden, "plain": [], 0.5: [halve]})
    moves = [
        plain_moves(policy, hidden, [(12, 10)]),
        plain_moves(policy, maze, [(12, 10)]),
        plain_moves(policy, maze, [(12, 10)], layer="block2.res1", hook=lambda h: h / 2),
    ]
    assert list(table.index) == ["hidden", "plain", 0.5]
    # On level 0 the cheese is to the left of the decision square, and the corner to the right.
    assert table.to_numpy() == pytest.approx(np.concatenate(moves)[:, [0, 3]], rel=1e-3)


def test_the_guard_stops_an_untrained_network_and_passes_a_trained_one(policy, untrained):
    assert "same with and without cheese" in decisions.why_untestable(untrained)
    assert decisions.why_untestable(policy) == ""


@pytest.mark.parametrize("length", [64, 200])
def test_a_mask_must_be_as_long_as_the_layer_has_channels(policy, maze, length):
    mask, trace = np.arange(length) == 3, ml.Trace(policy, maze)
    for make in (
        lambda: ml.scale(mask, 0),
        lambda: ml.set_at(maze.corner, mask, 1.0),
        lambda: ml.replace(mask, trace.at()),
        lambda: ml.patch(maze, channels=mask),
    ):
        with pytest.raises(ml.InputError, match=f"so 128, not {length}"):
            trace.field(make(), squares=[maze.start])
