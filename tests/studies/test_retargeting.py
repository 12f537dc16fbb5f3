"""Tuning the hand-set edit, and the distance from the top-right path."""

from collections import Counter

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mazelens as ml
from judges import graph_of
from mazelens.studies import retargeting
from mazelens.studies.retargeting import Dial


@given(st.integers(0, 10**6))
def test_a_detour_is_the_distance_to_the_top_right_path(seed):
    maze = ml.Maze.from_seed(seed)
    path = nx.shortest_path(graph_of(maze), maze.start, maze.corner)
    assert retargeting.detours(maze) == nx.multi_source_dijkstra_path_length(graph_of(maze), path)


def test_tuning_picks_the_top_of_each_curve_and_the_channels_that_matter(policy):
    def score(dial):
        return ml.retargeting_heatmap(policy, ml.Maze.from_seed(3), dial).path_probability.mean()

    def best_dial(channels):
        return max((Dial(channels, 3.0 * m) for m in retargeting.MULTIPLES), key=score)

    # Channel 0 has nothing to do with the cheese.
    dials, _, gains = retargeting.Tuner(policy, [3]).sets([94, 0, 114], 3.0)
    sets = {"best": [94], "effective": [94, 114], "all": [94, 0, 114]}
    assert dials == {name: best_dial(channels) for name, channels in sets.items()}
    expected = {c: score(Dial([c], dials["best"].value)) - score(None) for c in sets["all"]}
    assert gains.to_dict() == pytest.approx(expected, abs=1e-4)


def test_effective_channels_gain_half_as_much_as_any_and_there_is_always_one():
    assert retargeting.effective(pd.Series({9: 0.2, 4: 0.09, 1: 0.1})) == [9, 1]
    assert retargeting.effective(pd.Series({9: -0.2, 4: -0.1})) == [4]


def test_sets_that_coincide_are_tried_once(narrow, monkeypatch):
    tried, heatmap = Counter(), retargeting.heatmap
    monkeypatch.setattr(retargeting, "heatmap", lambda t, d: tried.update([d]) or heatmap(t, d))
    dials = retargeting.Tuner(narrow, [1]).sets([5], 1.0).dials
    assert len(set(dials.values())) == 1
    assert list(tried.values()) == [1] * len(tried)
    assert {None, dials["best"]} < set(tried)


@pytest.mark.parametrize(
    ("peak", "tried"), [(0.5, [0.5, 1, 2, 4, 8]), (4, [2, 4, 8]), (32, [4, 8, 16, 32])]
)
def test_tuning_climbs_to_the_peak_and_one_step_beyond(narrow, monkeypatch, peak, tried):
    def hill(trace, dial):
        return pd.DataFrame({"path_probability": [-abs(dial.value - peak)]})

    monkeypatch.setattr(retargeting, "heatmap", hill)
    tuner = retargeting.Tuner(narrow, [1])
    assert tuner.doses([5], 1.0).condition.tolist() == tried
    assert tuner.dial([5], 1.0).value == peak


def test_a_control_is_the_strongest_match_among_the_other_channels(policy):
    tuner = retargeting.Tuner(policy, [3])
    assert tuner.control(Dial([94], 30), [0, 1, 114, 2], draws=4) == Dial([114], 30)
    pair = tuner.control(Dial([94, 114], 5), [0, 1, 2, 3, 4], draws=3)
    assert len(set(pair.channels) & {0, 1, 2, 3, 4}) == 2
    with pytest.raises(ml.InputError, match="needs 2 other channels"):
        tuner.control(Dial([94, 114], 5), [0])
    with pytest.raises(ml.InputError, match="at least one level"):
        retargeting.Tuner(policy, [])


@given(st.integers(0, 10**6))
def test_the_sample_has_two_targets_from_every_band_that_has_two(seed):
    maze = ml.Maze.from_seed(seed)
    detour, few = retargeting.detours(maze), retargeting.near_and_far(maze)
    assert few == retargeting.near_and_far(maze)
    assert len(set(few) - {maze.start}) == len(few)
    for band in retargeting.BANDS:
        there = sum(steps in band for square, steps in detour.items() if square != maze.start)
        assert sum(detour[target] in band for target in few) == min(2, there)
