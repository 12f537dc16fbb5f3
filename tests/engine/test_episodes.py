from itertools import product

import numpy as np
import pytest
import torch

import mazelens as ml
from judges import plain_moves
from mazelens.engine import split
from mazelens.engine.scenes import Scenes

STEPS = [(0, -1), (-1, 0), (1, 0), (0, 1), (0, 0)]
TINY = ml.Maze.from_text("..C\n.##\n...")


def after(maze, square, facing, move):
    ahead = square[0] + STEPS[move][0], square[1] + STEPS[move][1]
    return ahead if ahead in maze.squares else square, {0: "left", 3: "right"}.get(move, facing)


def test_episodes_equal_playing_each_alone_a_frame_at_a_time(policy):
    seeds = [0, 2, 3, 26, 6, 7, 19, 20, 34, 52, 51]  # Enough to begin in tiles.
    mazes = [ml.Maze.from_seed(seed) for seed in seeds]
    for seed, episode in zip(seeds, ml.play(policy, mazes, seeds=seeds, max_steps=40), strict=True):
        maze, facing, squares = episode.maze, "left", [episode.maze.start]
        for draw in np.random.default_rng(seed).random(40):
            if squares[-1] != maze.cheese:
                move = (plain_moves(policy, maze, squares[-1:], facing)[0].cumsum() < draw).sum()
                square, facing = after(maze, squares[-1], facing, move)
                squares.append(square)
        assert episode.squares == squares


def test_many_episodes_keep_their_order_and_evaluate_no_frame_twice(narrow, monkeypatch):
    evaluated, original = [], Scenes.activations
    monkeypatch.setattr(
        Scenes, "activations", lambda s, *a: evaluated.extend(a[0]) or original(s, *a)
    )
    mazes = [ml.Maze.from_seed(seed) for seed in range(70)]
    episodes, distinct = list(ml.play(narrow, iter(mazes), max_steps=30)), 0
    for episode in episodes:
        states = [(episode.maze.start, "left")]
        for move in episode.moves[:-1]:
            states.append(after(episode.maze, *states[-1], move))
        distinct += len(set(states))
    assert [episode.maze for episode in episodes] == mazes
    assert len(evaluated) == distinct
    assert episodes[69] == next(ml.play(narrow, mazes[69:], seeds=[69], max_steps=30))


def test_replays_of_a_maze_share_its_frames_and_stay_as_they_are_alone(narrow, monkeypatch):
    alone = [next(ml.play(narrow, [TINY], seeds=[seed], max_steps=30)) for seed in range(12)]
    evaluated, original = [], Scenes.activations
    monkeypatch.setattr(
        Scenes, "activations", lambda s, *a: evaluated.extend(a[0]) or original(s, *a)
    )
    assert list(ml.play(narrow, [TINY] * 12, max_steps=30)) == alone
    frames = {frame for e in alone for frame in zip(e.squares[:-1], e.facings, strict=False)}
    assert len(evaluated) == len(frames)


@pytest.mark.parametrize(("mazes", "slots"), [(1, 1), (5, 5), (1100, 1024)])
def test_no_more_slots_are_reserved_than_there_are_mazes(narrow, monkeypatch, mazes, slots):
    reserved = []
    monkeypatch.setattr(split, "batch_size", lambda _: 512)  # As on a GPU.
    monkeypatch.setattr(
        Scenes, "load", lambda scenes, *_: reserved.append(scenes.baseline.capacity)
    )
    played = list(ml.play(narrow, iter([TINY] * mazes), max_steps=0))
    assert set(reserved) == {slots}
    assert [episode.squares for episode in played] == [[TINY.start]] * mazes
    assert list(ml.play(narrow, [])) == []


def test_a_batch_of_episodes_obeys_an_edit_or_a_hook_at_the_last_layer(narrow):
    def always_up(logits):
        return logits + 100 * (torch.arange(15) == 5)

    def moves(*edits):
        mazes = map(ml.Maze.from_seed, range(16))
        return {move for e in ml.play(narrow, mazes, *edits, max_steps=2) for move in e.moves}

    assert moves(ml.apply(always_up, layer="logits")) == {2} != moves()
    with narrow.register_forward_hook(lambda _, __, out: (always_up(out[0]), out[1])):
        assert moves() == {2}


def test_the_chain_equals_a_sum_over_every_sequence_of_moves(policy):
    states = product(TINY.squares, ["left", "right"])
    table = {(s, facing): plain_moves(policy, TINY, [s], facing)[0] for s, facing in states}

    def chance(square, facing, steps):
        if square == TINY.cheese or not steps:
            return float(square == TINY.cheese)
        return sum(
            float(p) * chance(*after(TINY, square, facing, move), steps - 1)
            for move, p in enumerate(table[square, facing])
        )

    for steps in (3, 4, 6):
        exact = ml.reach_probability(policy, TINY, max_steps=steps)
        assert exact == pytest.approx(chance(TINY.start, "left", steps), abs=1e-5)


@pytest.mark.parametrize("edits", [(), (ml.scale(range(32), -60.0),)], ids=["plain", "edited"])
def test_the_sampler_agrees_with_the_chain(narrow, edits):
    exact = ml.reach_probability(narrow, TINY, *edits, max_steps=100)
    share = np.mean(
        [e.reached_cheese for e in ml.play(narrow, [TINY] * 400, *edits, max_steps=100)]
    )
    assert abs(share - exact) < 3.5 * np.sqrt(exact * (1 - exact) / 400) + 1e-3
    assert bool(edits) == (abs(exact - ml.reach_probability(narrow, TINY, max_steps=100)) > 0.15)


def test_bad_input_names_its_cause(narrow):
    with pytest.raises(ml.InputError, match="max_steps"):
        ml.play(narrow, [TINY], max_steps=10**9)
    with pytest.raises(ml.InputError, match="list of mazes"):
        ml.play(narrow, TINY)
    with pytest.raises(ml.InputError, match=r"seeds=\[3\]"):
        ml.play(narrow, [TINY], seeds=3)
    for seeds, cause in ([], "more mazes"), ([1, 2], "more seeds"):
        with pytest.raises(ml.InputError, match=cause):
            list(ml.play(narrow, [TINY], seeds=seeds))
    with pytest.raises(ml.InputError, match="no cheese"):
        ml.reach_probability(narrow, TINY.with_cheese(None))
