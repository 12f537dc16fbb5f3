import inspect
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

import mazelens as ml
from mazelens import views
from mazelens.views import activations, mazes
from mazelens.views.style import AZURE, YELLOW
from mazelens.world.grid import cell_of, pixel_of


@pytest.fixture
def ax():
    fig, ax = plt.subplots(figsize=(4, 4))
    yield ax
    plt.close(fig)


def colour_at(ax, row, col):
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())
    x, y = ax.transData.transform((col, row))
    return pytest.approx(tuple(pixels[int(len(pixels) - y), int(x), :3] / 255), abs=0.02)


def test_the_cheeses_pixels_cell_dot_and_heatmap_square_agree(policy, maze, ax):
    # Level 0's cheese is at (11, 6): no flip or transpose leaves that in place.
    changed = (ml.render(maze) != ml.render(maze.with_cheese(None))).any(2)
    assert np.argwhere(changed).mean(0) + 0.5 == pytest.approx(pixel_of(maze.cheese), abs=1)
    assert np.argwhere(changed)[:, 0].min() > 32 and np.argwhere(changed)[:, 1].max() < 20

    channel = ml.Trace(policy, maze).at()[94]
    assert divmod(channel.argmax(), 16) == cell_of(maze.cheese)

    mazes.draw_maze(maze, ax)
    assert to_rgb(YELLOW) == colour_at(ax, 11, 6)
    assert to_rgb(mazes.WALL) == colour_at(ax, 6, 11)
    assert ax.transData.transform((0, 1))[1] > ax.transData.transform((0, 0))[1]

    ax.clear()
    views.draw_heatmap(maze, pd.DataFrame({"row": [11], "col": 6, "path_probability": 1.0}), ax)
    assert to_rgb(mazes.AZURE) == colour_at(ax, 11, 6)

    ax.clear()
    activations.draw_channel(channel, ax)
    assert plt.get_cmap("RdBu_r")(channel.max() / abs(channel).max() / 2 + 0.5)[:3] == colour_at(
        ax, 8, 4
    )
    assert ax.yaxis_inverted()


@pytest.mark.parametrize(("move", "step"), [(0, (0, -1)), (1, (-1, 0)), (2, (1, 0)), (3, (0, 1))])
@pytest.mark.parametrize("components", [False, True])
def test_an_arrow_points_along_its_move(ax, move, step, components):
    field = ml.Field(ml.Maze.from_text("...\n...\n..."), [(12, 12)], np.eye(5)[[move]])
    mazes.draw_field(field, ax, components=components)
    assert colour_at(ax, *12 + 0.7 * np.array(step)) == (1, 1, 1)
    assert to_rgb(mazes.FLOOR) == colour_at(ax, *12 - 0.7 * np.array(step))


def test_mazes_and_fields_show_themselves_and_leave_no_figure_open(narrow, maze):
    before = plt.get_fignums()
    pictures = [value._repr_png_() for value in (maze, ml.Trace(narrow, maze).field())]
    assert [Image.open(io.BytesIO(png)).format for png in pictures] == ["PNG", "PNG"]
    assert pictures[0] != pictures[1]
    assert plt.get_fignums() == before


@pytest.mark.parametrize("side", [8, 16, 64])
def test_a_map_lies_over_the_squares_that_it_sees(maze, ax, side):
    cells = np.zeros((side, side))
    cells[cell_of((16, 7), side)], cells[cell_of((8, 17), side)] = 5, -5
    views.draw_maze(maze, ax)
    limits = ax.axis()
    image = views.draw_cells(ax, cells)
    assert (image.get_clim(), ax.axis()) == ((-5, 5), limits)
    (red, _, blue), (cold_red, _, cold_blue) = (
        colour_at(ax, *square).expected for square in [(16, 7), (8, 17)]
    )
    assert red > 0.9 > 0.3 > blue and cold_blue > 0.9 > 0.3 > cold_red
    assert to_rgb(views.FLOOR) == colour_at(ax, 6, 6)
    with pytest.raises(ml.InputError, match="one square map"):
        views.draw_cells(ax, cells[None])


@pytest.mark.parametrize(
    ("values", "limits", "scale", "colours"),
    [
        ([0, 8], {}, (0, 8), [views.FLOOR, views.SCARLET]),
        ([-2, 0, 2], {}, (-2, 2), [AZURE, views.FLOOR, views.SCARLET]),
        ([-1, 0, 9], {"bottom": -1}, (-1, 9), [AZURE, views.FLOOR, views.SCARLET]),
        ([6, 9, np.nan], {"bottom": 6}, (6, 9), [views.FLOOR, views.SCARLET, views.FLOOR]),
    ],
)
def test_heat_takes_any_range_and_keeps_zero_neutral(maze, ax, values, limits, scale, colours):
    squares = [(6, 6 + i) for i in range(len(values))]
    views.draw_maze(maze, ax)
    tiles = views.draw_heat(ax, dict(zip(squares, values, strict=True)), **limits)
    assert tiles.get_clim() == scale
    for square, colour in zip(squares, colours, strict=True):
        assert to_rgb(colour) == colour_at(ax, *square)


def test_a_heatmap_by_arrival_matches_its_legend(maze, ax):
    table = pd.DataFrame({"row": 6, "col": [8, 9], "arrives": [True, False]})
    views.draw_heatmap(maze, table, ax, by="arrives")
    box = views.legend(ax.figure)
    keys = {text.get_text(): key for text, key in zip(box.texts, box.legend_handles, strict=True)}
    assert keys["the mouse arrives"].get_facecolor()[:3] == colour_at(ax, 6, 8)
    assert keys["the mouse takes a wrong turn"].get_facecolor()[:3] == colour_at(ax, 6, 9)


def test_a_legend_names_what_is_drawn_and_its_white_arrow_shows(maze, ax):
    views.draw_maze(maze.with_cheese(None), ax)
    assert views.legend(ax.figure) is None and not ax.figure.legends
    views.draw_arrows(ax, [(6, 6)], [(0, 1)], "net move")
    box = views.legend(ax.figure)
    assert [text.get_text() for text in box.texts] == ["net move"] and not box.get_frame_on()
    assert box.legend_handles[0].get_markeredgecolor() == views.FLOOR


def test_pairs_join_each_maze_to_itself_and_keep_the_legend_off_the_data(ax):
    table = pd.DataFrame({"before": [0.0, 1.0, 0.5], "after\nthe edit": [1.0, 0.0, 0.2]})
    views.pairs(table, ax, xlabel="condition")
    *mazes_drawn, means = (line.get_ydata() for line in ax.lines[:4])
    np.testing.assert_array_equal(mazes_drawn, table)
    assert list(means) == pytest.approx([0.5, 0.4])
    ax.figure.canvas.draw()
    assert ax.get_legend().get_window_extent().y1 <= ax.xaxis.label.get_window_extent().y0


@pytest.mark.parametrize("name", [name for name in views.__all__ if name.startswith("draw_")])
def test_axes_in_the_wrong_place_are_refused_with_the_right_order(name, maze):
    draw = getattr(views, name)
    slots = [p for p in inspect.signature(draw).parameters.values() if p.default is p.empty]
    given = [maze for slot in slots if slot.kind == slot.POSITIONAL_OR_KEYWORD]
    with pytest.raises(ml.InputError, match=rf"Write {name}\({slots[0].name}, .* not Maze"):
        draw(*given)
