import weakref

import matplotlib.pyplot as plt
import numpy as np
import pytest
import traitlets

import mazelens as ml
from judges import plain_logits, plain_moves
from mazelens import views
from mazelens.studies.channels import channel_scores
from mazelens.studies.learned import edit
from mazelens.views.playground import trial

SMALL = ml.Maze.from_text("....C \n .#### \n ..... \n .#.#. \n .#.#.")  # Rows and columns 10-14.


@pytest.fixture(autouse=True)
def few_mazes(monkeypatch):
    monkeypatch.setattr(trial, "channel_scores", lambda p: channel_scores(p, range(1000, 1006)))


def playground_panel(policy, maze):
    """With a stand-in for the browser, which answers at once."""
    panel = views.playground_panel(policy, maze)
    traitlets.dlink((panel.tools.turns.sent, "value"), (panel.tools.turns.returned, "value"))
    return panel


@pytest.fixture
def panel(policy):
    return playground_panel(policy, SMALL)


def click(panel, mode, square):
    """Send what the browser sends: pixels from the picture's top-left corner."""
    panel.tools.modes[mode].click()
    x, y = panel.axes[0].transData.transform((square[1] + 0.4, square[0] - 0.4))
    event = {"dataX": round(x), "dataY": round(panel.figure.bbox.height - y)}
    panel.clicks._handle_custom_msg(event, [])


def marked(panel, label):
    (line,) = (line for line in panel.axes[0].lines if line.get_label() == label)
    return [(row, col) for col, row in line.get_xydata().tolist()]


def test_a_first_click_sends_the_mouse_off_under_the_learned_edit(panel, policy):
    panel.controls["step"].value = 2
    panel.tools.click((10, 14))
    for used, bundled in zip(panel.edits, ml.load_retargeting(policy)((10, 14)), strict=True):
        assert used.keep.equal(bundled.keep)
    assert panel.controls["strength"].disabled
    assert marked(panel, "most probable path") == SMALL.routes.to((10, 14))
    assert (panel.walk.playing, panel.controls["step"].value) == (True, 0)
    panel.tools.undo.click()
    assert not panel.walk.playing


def test_the_walk_stops_on_a_target_that_the_mouse_would_pass(panel):
    panel.controls["learned"].value, panel.controls["strength"].value = False, 0
    click(panel, "Target", (12, 10))
    assert len(panel.trial.trace.field(*panel.edits).path()) > 3
    assert marked(panel, "most probable path") == [(10, 10), (11, 10), (12, 10)]


def test_each_control_redraws_at_both_ends(panel):
    panel.controls["learned"].value = False
    click(panel, "Target", (10, 14))
    open_figures = plt.get_fignums()
    for name, control in panel.controls.items():
        start, pictures = control.value, set()
        options = getattr(control, "options", None) or [False, True]
        for end in (
            (control.min, control.max) if hasattr(control, "max") else (options[0], options[-1])
        ):
            control.value = end
            assert panel.status.value.startswith("The most probable path ends")
            pictures.add(panel.still())
        assert len(pictures) == 2, name
        control.value = start
    assert plt.get_fignums() == open_figures
    assert len(panel.figure.images) == 1  # The legend.


def test_clicks_change_the_square_under_them_and_undo_takes_them_back(panel):
    first = panel.picture.value
    assert "could occur in training" in panel.status.value
    click(panel, "Wall", (13, 14))
    assert panel.maze == SMALL.toggled((13, 14))
    assert "could not occur in training: a loop" in panel.status.value
    click(panel, "Cheese", (10, 12))
    click(panel, "Wall", (11, 12))
    assert "the cheese is cut off" in panel.status.value
    click(panel, "Target", (12, 13))
    assert (marked(panel, "cheese"), marked(panel, "target")) == ([(10, 12)], [(12, 13)])
    click(panel, "Target", (12, 13))
    click(panel, "Cheese", (10, 12))
    assert (panel.maze.cheese, panel.edits) == (None, [])
    for _ in range(6):
        panel.tools.undo.click()
    assert (panel.maze, panel.picture.value, panel.tools.undo.disabled) == (SMALL, first, True)


def test_only_squares_in_view_can_be_clicked(narrow):
    panel = playground_panel(narrow, SMALL)
    click(panel, "Wall", (12, 15))
    assert panel.maze == SMALL
    panel.controls["world"].value = True
    click(panel, "Wall", (12, 15))
    assert "(12, 15) is open outside the maze" in panel.status.value


def test_a_refused_click_says_why_and_changes_nothing(panel):
    first = panel.picture.value
    for mode, square, why in [
        ("Wall", SMALL.start, "The mouse starts at (10, 10)"),
        ("Wall", SMALL.cheese, "The cheese lies at (14, 14)"),
        ("Cheese", (13, 13), "is a wall"),
        ("Cheese", SMALL.start, "the mouse's start"),
    ]:
        click(panel, mode, square)
        assert why in panel.tools.maze_note.value
        assert (panel.maze, panel.picture.value, len(panel.board.past)) == (SMALL, first, 0)
    click(panel, "Wall", (13, 13))
    assert panel.tools.maze_note.value == ""


def test_what_is_drawn_is_the_edited_network_and_one_trace_serves(panel, policy):
    trace, controls, best = panel.trial.trace, panel.controls, panel.controls["channel"].value
    click(panel, "Target", (10, 14))
    for name, value in {
        "cheese": -1,
        "top_right": 0.5,
        "learned": False,
        "all_channels": False,
        "step": 2,
    }.items():
        controls[name].value = value
    steering = 0.5 * ml.top_right_vector(policy, SMALL) - ml.cheese_vector(policy, SMALL)

    def by_hand(hidden):
        hidden += steering.values
        hidden[:, best, 9, 9] = 4 * channel_scores(policy, range(1000, 1006)).rise[best]
        return hidden

    moves = plain_moves(policy, SMALL, trace.squares, layer="block2.res1", hook=by_hand)
    expected = ml.Field(SMALL, trace.squares, moves)
    np.testing.assert_allclose(trace.field(*panel.edits).probabilities, moves, atol=1e-4)
    assert marked(panel, "most probable path") == expected.path()
    assert marked(panel, "mouse") == [expected.path()[2]]
    assert f"to the target: {expected.path_probability((10, 14)):.2f}" in panel.status.value

    frame, seen = ml.render(SMALL, expected.path()[2]), {}
    plain_logits(policy, [frame], "block1.res2", lambda h: seen.setdefault("block1.res2", h))
    plain_logits(
        policy, [frame], "block2.res1", lambda h: seen.setdefault("block2.res1", by_hand(h))
    )
    seen["block2.res2"] = policy.embedder.block2.res2(seen["block2.res1"])
    for layer, hidden in seen.items():
        controls["layer"].value, controls["channel"].value = layer, 7
        np.testing.assert_allclose(
            panel.channel_easel.axes[0].collections[0].get_array(), hidden[0, 7], atol=1e-3
        )
    assert panel.trial.trace is trace


def test_a_damaged_bundled_edit_is_not_taken_for_another_networks(policy, tmp_path, monkeypatch):
    (damaged := tmp_path / "edit").write_bytes(edit.BUNDLED.read_bytes()[:-9])
    monkeypatch.setattr(edit, "BUNDLED", damaged)
    with pytest.raises(ml.InputError, match="damaged"):
        playground_panel(policy, SMALL)


def test_a_narrow_untrained_network_can_be_swapped_for_a_bundled_one(narrow, policy):
    panel = playground_panel(narrow, SMALL)
    click(panel, "Target", (10, 14))
    assert "No channel tracks the cheese" in panel.status.value
    assert "unknown" in panel.status.value
    assert panel.controls["learned"].disabled and panel.edits[0].cell
    panel.controls["policy"].value = "region5"
    assert panel.policy.digest == policy.digest
    assert panel.controls["channel"].value == channel_scores(policy, range(1000, 1006)).index[0]
    panel.controls["policy"].value = "untrained"
    assert (panel.policy, panel.controls["channel"].max) == (narrow, 31)


def test_a_mouse_walled_in_at_the_start_still_has_a_picture(narrow):
    panel = playground_panel(narrow, ml.Maze.from_text("### \n ### \n .##"))
    click(panel, "Target", (11, 11))
    assert panel.status.value.startswith("The most probable path ends on the target.")


def test_files_and_seeds_lose_nothing(narrow, tmp_path):
    panel, path = playground_panel(narrow, SMALL), tmp_path / "mine.txt"
    tools = panel.tools
    tools.file.value = str(path)
    tools.save.click()
    tools.new.click()
    assert panel.maze == ml.Maze.from_seed(1)
    tools.save.click()
    assert tools.file_note.value == f"Not saved: {path} exists."
    tools.load.click()
    assert panel.maze == ml.Maze.load(path) == SMALL
    tools.undo.click()
    tools.save.click()
    (replace,) = tools.offer.children
    replace.click()
    assert (ml.Maze.load(path), tools.offer.children) == (ml.Maze.from_seed(1), ())

    path.write_text("...\n.x.\n...")
    replace.click()  # One confirmation replaces one file, once.
    for name, why in (
        (path, "has 'x'"),
        (tmp_path / "absent", "Cannot read"),
        (" ", "Type the name"),
    ):
        tools.file.value = str(name)
        tools.load.click()
        assert why in tools.file_note.value
        assert panel.maze == ml.Maze.from_seed(1)


@pytest.mark.parametrize(
    ("square", "why"),
    [
        ((13, 13), "is on a wall"),
        ((10, 10), "is on the start"),
        ((10, 12), "is cut off"),
        ((10, 14), "has the cheese on its shortest route"),
    ],
)
def test_a_target_out_of_reach_gets_a_reason_and_no_number(narrow, square, why):
    panel = playground_panel(narrow, SMALL.toggled((11, 12)).with_cheese((12, 14)))
    click(panel, "Target", square)
    assert f"The target {why}" in panel.status.value
    assert "to the cheese: 0." in panel.status.value and "to the target" not in panel.status.value


def test_each_layer_keeps_its_channel(panel):
    layer, channel = panel.controls["layer"], panel.controls["channel"]
    chosen = {"block2.res1": 100, "block1.res1": 9, "block3.res2": 120}
    for name, number in chosen.items():
        layer.value, channel.value = name, number
    for name, number in chosen.items():
        layer.value = name
        assert channel.value == number
        assert panel.channel_easel.axes[0].get_title().startswith(f"Channel {number}:")


def test_a_click_means_the_square_that_was_on_screen(narrow):
    panel = views.playground_panel(narrow, SMALL)
    x, y = panel.axes[0].transData.transform((13, 11))
    panel.tools.modes["Wall"].click()
    panel.controls["world"].value = True
    panel.clicks._handle_custom_msg({"dataX": x, "dataY": panel.figure.bbox.height - y}, [])
    panel.tools.turns.returned.value = panel.tools.turns.sent.value  # The browser catches up.
    assert panel.maze == SMALL.toggled((11, 13))


def test_a_closed_playground_frees_its_trace_and_keeps_what_was_built(narrow):
    panel = playground_panel(narrow, SMALL)
    click(panel, "Target", (12, 12))
    trace = weakref.ref(panel.trial.trace)
    panel.close()
    assert (trace(), panel.maze, len(panel.edits)) == (None, SMALL, 1)


def test_arguments_in_the_wrong_order_are_refused(narrow):
    with pytest.raises(ml.InputError, match="a policy and a maze"):
        playground_panel(SMALL, narrow)
