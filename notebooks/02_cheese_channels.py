# %% [markdown]
# # Cheese channels: where does the network keep its goal?
#
# Halfway through the network, a picture of a maze has become 128 small maps, or *channels*. Mini
# et al. (2023, section 2.2) looked through theirs and saw that eleven light up wherever the cheese
# is. Their channel numbers mean nothing for another set of weights, so we look for ours by a rule.

# %% tags=["parameters"]
samples = "small"  # "full" for the full sample sizes, "quick" for a smoke test
policy_name = "region5"  # a bundled network, or the path of a checkpoint
device = "cpu"
out = "../build"

# %%
import math
from functools import lru_cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mazelens as ml
from mazelens import views
from mazelens.report import Check, Claim, Report
from mazelens.studies import channels, retargeting

policy = ml.load_policy(policy_name, device)
report = Report("02_cheese_channels", out, samples, policy)
report.opening()

# %% [markdown]
# ## Does a channel follow the cheese, on one maze?
#
# A channel is a grid of 16x16 *cells*, laid over the 25x25 squares of the picture, and the number
# in a cell is its *activation*. A maze counts its rows from the bottom, and a channel from the
# top; `ml.cell_of` gives the cell over a square. Take *level* 0, the maze that the game makes from
# seed 0. With the mouse at the start, we measure four things about each channel:
#
# | Column | Meaning |
# |---|---|
# | `tracks` | Whether its *peak*, its largest activation, is in or next to the cheese's cell |
# | `natural` | Its activation in the cheese's cell |
# | `rise` | How much of that the cheese causes: `natural`, less the same cell without the cheese |
# | `score` | The rise, in standard deviations of the whole channel without the cheese |


# %%
@lru_cache(maxsize=8)
def maps_of(maze):
    """(channels, 16, 16) activations at the start. A `Trace` runs the network on a maze."""
    return np.asarray(ml.Trace(policy, maze).at())


def peak(channel_map):
    return divmod(int(channel_map.argmax()), len(channel_map))


def measure(maze):
    present, absent = maps_of(maze), maps_of(maze.with_cheese(None))
    row, col = ml.cell_of(maze.cheese)
    table = pd.DataFrame().rename_axis("channel")
    table["tracks"] = [abs(r - row) <= 1 and abs(c - col) <= 1 for r, c in map(peak, present)]
    table["natural"] = present[:, row, col]
    table["rise"] = table.natural - absent[:, row, col]
    table["score"] = table.rise / absent.std(axis=(1, 2))
    return table.sort_values("score", ascending=False)


maze = ml.Maze.from_seed(0)
on_one = measure(maze)
on_one.head(3).round(2)

# %% [markdown]
# Here is the top channel of that table, beside one from the middle of the ranking. The black box
# is the cheese's cell. A channel tracks the cheese if its peak is inside the dashed box.

# %%
row, col = ml.cell_of(maze.cheese)
fig, (plan, *axes) = views.panels(1, 3, 2.9)
views.draw_maze(maze, plan, "Level 0 (the floor is dark)", margin=True)
for channel, ax in zip(on_one.index[[0, len(on_one) // 2]], axes, strict=True):
    values = maps_of(maze)[channel]
    title = f"Channel {channel} {'tracks' if on_one.tracks[channel] else 'does not track'} it"
    fig.colorbar(views.draw_channel(values, ax, title, outline=maze.cheese), ax=ax)
    ax.add_patch(plt.Rectangle((col - 1.5, row - 1.5), 3, 3, fill=False, linestyle="--"))
    ax.plot(*peak(values)[::-1], "X", color="white", mec="black", ms=7, label="peak")
fig.suptitle(f"The cheese is on square {maze.cheese}, under cell {row, col}")
views.legend(fig)
report.figure(fig, "channels_one_maze", "The rule for a cheese channel, on level 0.")
report.finding(
    f"On level 0, {on_one.tracks.sum()} of the {len(on_one)} channels peak at the cheese. A peak "
    f"in a random cell would do so {9 / 256:.1%} of the time."
)

# %% [markdown]
# ## Which channels follow it in most mazes?
#
# One maze can be luck. `ml.channel_scores` makes the same measurements on 200 mazes: `tracks`
# becomes a share of mazes, `natural` and `rise` become means, and `score` divides the mean rise
# by the spread over them all. A *cheese channel* is one that tracks the cheese in over half of the
# mazes, and the *best* is the one with the highest score. The control, `by_chance`, is `tracks`
# with the cheese taken out of the picture: a channel might just peak where cheese tends to lie.

# %%
scores = ml.channel_scores(policy)
found = channels.tracking(scores)
report.table(found, "channels_found", "The cheese channels, best first.").round(3)

# %%
others = scores.drop(found.index)
fig, ax = plt.subplots(figsize=(7, 4.4))
ax.scatter(others.tracks, others.score, 14, views.GREY, linewidths=0, label="other channels")
ax.scatter(found.tracks, found.score, 30, views.RED, marker="D", label="cheese channels")
for channel, row in found.iterrows():
    ax.annotate(str(channel), (row.tracks, row.score), (6, -3), textcoords="offset points")
ax.axvline(channels.LEAST_SHARE, color="0.4", linestyle="--", label="half of the mazes")
ax.set(xlim=(-0.03, 1.08), xticks=np.linspace(0, 1, 6))
ax.set(xlabel="tracks: the share of mazes with the peak at the cheese")
ax.set(ylabel="score: the rise, in standard deviations")
ax.set_title(f"{len(found)} of {len(scores)} channels peak at the cheese in most mazes")
views.legend(fig)
report.figure(fig, "channels_scores", "Every channel's tendency to follow the cheese.")

# %% [markdown]
# A channel near the dashed line could fall on either side with other mazes, so the count below
# has an interval in brackets: from the channels that surely pass the rule to those that might. A
# negative score means that cheese *lowers* the channel. Like the paper, we look only for peaks.


# %%
def channel_claim(scores):
    checks = [
        Check("the number of cheese channels", channels.count(scores), above=1, paper=11),
        Check("the number with the cheese hidden", channels.count_by_chance(scores), below=1),
    ]
    control = "the same mazes with the cheese hidden"
    return Claim("C1", "Several channels track the cheese", checks, control=control)


report.finding(channels.summary(scores))
report.claims([channel_claim(scores)], needs="cheese")

# %% [markdown]
# ## What does a cheese channel look like?
#
# Move the cheese and leave everything else alone. The top row is the channel as it is, walls and
# all. The bottom row subtracts the map without cheese, which leaves what the cheese causes.

# %%
SITES = [(11, 6), (18, 18), (6, 18)]


def draw_sites(channel):
    present = np.array([maps_of(maze.with_cheese(site))[channel] for site in SITES])
    absent = maps_of(maze.with_cheese(None))[channel]
    fig, axes = views.panels(2, 4, 2.1)
    fig.set_figheight(4.6)
    views.draw_channel(absent, axes[0], "No cheese", np.abs(present).max())
    views.draw_maze(maze.with_cheese(None), axes[4], "The three sites", margin=True)
    rows = {"Cheese at {}": (present, axes[1:4]), "What it adds": (present - absent, axes[5:])}
    for title, (maps, row) in rows.items():
        for site, values, ax in zip(SITES, maps, row, strict=True):
            mesh = views.draw_channel(values, ax, title.format(site), np.abs(maps).max(), site)
            ax.set(xlabel="", ylabel="")
        fig.colorbar(mesh, ax=row, label="activation")
    for site in SITES:
        views.mark(axes[4], "cheese", site)
    share = scores.tracks[channel]
    fig.suptitle(f"Channel {channel} peaks at the cheese in {share:.0%} of mazes")
    return fig


best = int(channels.to_study(scores).index[0])
caption = f"Channel {best}, with the cheese in three places."
report.figure(draw_sites(best), "fig03_cheese_channel", caption)

# %% [markdown]
# We save this picture for every cheese channel, as the paper's appendix does, and show the weakest.

# %%
for number, channel in enumerate(sorted(found.index), 33):
    name = f"fig{number}_cheese_channel" if number <= 43 else f"channels_more_{channel}"
    weakest = channel == found.index[-1]
    report.figure(draw_sites(channel), name, f"Cheese channel {channel}.", show=weakest)

at_sites = pd.DataFrame([measure(maze.with_cheese(site)).loc[best] for site in SITES])
rises = ", ".join(f"{rise:+.2g}" for rise in at_sites.rise)
report.finding(
    f"Channel {best} peaks at the cheese at {at_sites.tracks.sum()} of the {len(SITES)} sites, "
    f"where the cheese changes its cell by {rises}."
)

# %% [markdown]
# Try it yourself. Move the cheese about, then look at a channel that is not on the list.


# %%
def draw_any_channel(plan, ax, channel, row, col):
    free = sorted(maze.squares - {maze.start})
    cheese = min(free, key=lambda square: math.dist(square, (row, col)))  # Sliders cross walls.
    values = maps_of(maze.with_cheese(cheese))[channel]
    limit = np.abs(values).max()
    views.draw_maze(maze.with_cheese(cheese), plan, f"Policy: {policy.name}", margin=True)
    views.draw_channel(values, ax, f"Channel {channel}", limit, outline=cheese)
    return f"Cheese at {cheese}. Blue is -{limit:.2f}, white 0 and red {limit:.2f}."


sliders = {"channel": (0, len(scores) - 1, best), "row": (6, 18, 11), "col": (6, 18, 6)}
views.interact(draw_any_channel, columns=2, **sliders)

# %% [markdown]
# ## Does the network believe its own map?
#
# A channel might record the cheese without the network ever using it. So let us lie to it. In the
# best channel, set the one cell over the maze's top-right corner to a large value at every step,
# and change nothing else. If the network reads its goal from there, the mouse should go there.
#
# How large? On other mazes we double or halve the value until it steers no better.
# [Notebook 04](04_retargeting_heatmaps.ipynb) shows that tuning. It also tries targets all over
# many mazes, against control channels, which this one example does not.

# %%
how_many, widths = report.size(quick=(1, (5, 7)), small=(2, (11, 15)), full=(6, (11, 15)))
tuning = retargeting.tuning_seeds(how_many, *widths)
value = retargeting.Tuner(policy, tuning).dial([best], scores.rise[best]).value
edit = ml.set_at(maze.corner, channels=[best], value=value)

trace = ml.Trace(policy, maze)
plain, edited = trace.field(), trace.field(edit)  # A field holds the moves on every square.
real = maps_of(maze)[best]
lie = real.copy()
lie[ml.cell_of(maze.corner)] = value

# %% [markdown]
# An arrow is the mouse's average move from its square, and the blue path follows the arrows from
# the start, until it meets the cheese, a wall or itself. At the *decision square*, the routes to
# the cheese and to the corner part. Mind the two colour scales: the real cheese is in both maps.


# %%
def outcome(field):
    if maze.corner in field.path():
        return "reaches the corner"
    miss = math.dist(field.path()[-1], maze.corner)
    return f"stops {miss:.2g} square{'s' * (miss != 1)} from the corner"


was, now = outcome(plain), outcome(edited)

# %%
fig, axes = views.panels(2, 2, 3.7)
fig.set_figheight(7.2)
mesh = views.draw_channel(real, axes[0], f"Channel {best}, box at the cheese", outline=maze.cheese)
fig.colorbar(mesh, ax=axes[0], label="activation")
mesh = views.draw_channel(lie, axes[1], f"One cell set to {value:.3g}", outline=maze.corner)
fig.colorbar(mesh, ax=axes[1], label="activation")
views.draw_path(plain, axes[2], f"Unedited: {was}")
views.mark(axes[2], "decision square", maze.decision_square)
views.draw_path(edited, axes[3], f"Edited: {now}")
views.mark(axes[3], "target", maze.corner)
fig.suptitle(f"With one activation changed, the mouse {now}")
views.legend(fig)
report.figure(fig, "fig01_overview", "Reading a cheese channel, and setting one of its cells.")
report.finding(
    f"On level 0 the mouse {was}. With one activation set to {value:.3g}, it {now}. Real cheese "
    f"brings that channel to {scores.natural[best]:.2g} on average; the further the edit is beyond "
    "that, the less it resembles anything that the network has met."
)

# %% [markdown]
# ## The answer

# %%
report.answer(
    f"{len(found)} of the {len(scores)} channels peak at the cheese in most mazes, where the paper "
    f"saw 11 (its claim of several: *{report.verdict('C1')}*). Channel {best} does so in "
    f"{scores.tracks[best]:.0%} of mazes. In one maze where the mouse {was}, we set that channel's "
    f"cell over the corner to {value:.3g} (real cheese gives {scores.natural[best]:.2g}), and the "
    f"mouse {now}.",
    figure="fig03_cheese_channel",
)
