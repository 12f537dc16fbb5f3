# %% [markdown]
# # Does it hold on other networks?
#
# A finding about one set of weights may be an accident of its training. So we repeat five headline
# measurements on all three bundled networks. In training, their cheese lay in the top-right 3x3,
# 5x5 or 15x15 squares of the maze: hence `region3`, `region5` and `region15`. They also differ in
# their random seed and in how long they trained, so no difference can be put down to the region
# alone.

# %% tags=["parameters"]
samples = "small"  # "full" for the full sample sizes, "quick" for a smoke test
policy_name = "region5"  # a bundled network, or the path of a checkpoint to join the three
device = "cpu"
out = "../build"

# %%
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mazelens as ml
from mazelens import stats, views
from mazelens.report import Check, Claim, Report
from mazelens.studies import channels, heatmaps, retargeting, vectors

policy = ml.load_policy(policy_name, device)
report = Report("09_other_networks", out, samples, policy)
networks = {name: ml.load_policy(name, device) for name in ml.BUNDLED} | {policy.name: policy}
report.opening()

# %% [markdown]
# ## What does each do in one maze?
#
# We take the first level, number 0. It has a *decision square*, where the route to the cheese parts
# from the route to the top-right corner, so the mouse must choose. Each arrow shows which way the
# network would send a mouse on that square, and the line follows the arrows from the start.

# %%
level = ml.Maze.from_seed(0)
fields = {name: ml.Trace(network, level).field() for name, network in networks.items()}
takers = [name for name, field in fields.items() if field.path()[-1] == level.cheese]

fig, axes = views.panels(1, len(fields), 2.7)
for (name, field), ax in zip(fields.items(), axes, strict=True):
    views.draw_path(field, ax)
    views.mark(ax, "decision square", level.decision_square)
    ax.set_title(name, parse_math=False)
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
fig.suptitle(f"On level 0, the path ends on the cheese for {len(takers)} of {len(fields)} networks")
views.legend(fig)
caption = "Each network's moves on level 0."
report.figure(fig, "networks_one_maze", caption, policy=", ".join(networks))
report.finding(f"Here the path ends on the cheese for {' and '.join(takers) or 'no network'}.")

# %% [markdown]
# ## How often does each go for the cheese?
#
# Every network meets the same mazes, all with a decision square. It plays each maze once: one
# *episode*. A network that met cheese in more places should choose it more often.
#
# Each measurement below gives a `value` for every maze, under one or more *conditions*. Its table
# shows the mean over mazes, with a 95% interval in brackets unless every maze gave the same.


# %%
def on_every_network(measure, mazes):
    tables = {name: ml.sweep(partial(measure, one), mazes) for name, one in networks.items()}
    return pd.concat(tables, names=["network"]).reset_index(0)


def tabulate(rows):
    table = {}
    for (network, condition), own in rows.groupby(["network", "condition"], sort=False):
        table.setdefault(condition, {})[network] = str(stats.mean(own.value))
    return pd.DataFrame(table)


def listed(rows, condition):
    means = rows[rows.condition == condition].groupby("network", sort=False).value.mean()
    *first, last = (f"{mean:.0%} for {name}" for name, mean in means.items())
    return f"{', '.join(first)} and {last}"


# %%
forks = ml.decision_mazes(report.size(quick=4, small=30, full=200))
played = pd.DataFrame(
    {"network": name, "seed": seed, "value": float(episode.reached_cheese)}
    for name, network in networks.items()
    for seed, episode in zip(forks, ml.play(network, forks.values(), seeds=forks), strict=True)
).assign(condition="reached the cheese")
tabulate(played)

# %%
rates = listed(played, "reached the cheese")
report.finding(f"Over {len(forks)} mazes, the share of episodes that reach the cheese is {rates}.")

# %% [markdown]
# ## Does each have cheese channels?
#
# Halfway through a network are 128 maps, or *channels*. A *cheese channel* has its largest value
# at the cheese in over half of 200 mazes ([notebook 02](02_cheese_channels.ipynb)). As a
# control, none should pass that rule with the cheese hidden.
#
# The claims from here on are ours, not the paper's. Each must hold on every network, and is
# *undecided* if an interval leaves both answers open. Its sentence quotes one network; unfold it
# to see them all.


# %%
def channel_claim(counts, by_chance):
    checks = [Check(f"the count for {name}", count, above=1) for name, count in counts.items()]
    checks += [
        Check(f"the count for {name} with the cheese hidden", count, below=1)
        for name, count in by_chance.items()
    ]
    text = "In every network, several channels track the cheese"
    return Claim("N1", text, checks, own=True, control="the same mazes with the cheese hidden")


scores = {name: ml.channel_scores(network) for name, network in networks.items()}
cheese = {name: channels.to_study(table).index.tolist() for name, table in scores.items()}
counts = {name: channels.count(table) for name, table in scores.items()}
by_chance = {name: channels.count_by_chance(table) for name, table in scores.items()}
report.finding("\n".join(f"- {name}: {channels.summary(scores[name])}" for name in networks))
report.claims([channel_claim(counts, by_chance)])

# %% [markdown]
# ## Does each use them?
#
# Stand the mouse on the decision square. *Resample* each cheese channel: take its map from a
# *donor*, a random maze with its cheese elsewhere ([notebook 03](03_causal_scrubbing.ipynb)). The
# value is 1 if the likeliest move *flips* to another, and 0 if not. The *control* resamples the
# same number of other channels.


# %%
def resampling(network, seed, maze):
    rng, own = np.random.default_rng([0, seed]), cheese[network.name]
    control = rng.permutation(np.setdiff1d(scores[network.name].index, own))[: len(own)]
    trace, square = ml.Trace(network, maze), maze.decision_square
    before = trace.field(squares=[square])[square]
    for condition, chosen in {"cheese": own, "control": control}.items():
        donors = ml.draw_donors(network, ml.random_maze(rng).cheese, len(chosen), rng)
        edits = [ml.replace([c], donor) for c, donor in zip(chosen, donors, strict=True)]
        after = trace.field(*edits, squares=[square])[square]
        yield {"condition": condition, "value": float(before.argmax() != after.argmax())}


resampled = on_every_network(resampling, forks)
tabulate(resampled)

# %% [markdown]
# A network that seldom goes for the cheese has little to lose when it is taken away. So we do not
# compare networks with each other: we compare two conditions within each one, maze by maze.


# %%
def gaps(rows, what, higher, lower, column="value"):
    """For each network, a check that one condition is above another."""
    for name, own in rows.groupby("network", sort=False):
        wide = stats.per_maze(own, "condition", column)
        yield Check(f"{what} for {name}", stats.mean(wide[higher] - wide[lower]), above=0)


def resampling_claim(rows):
    checks = [*gaps(rows, "the extra share flipped", "cheese", "control")]
    text = "In every network, cheese channels flip more decisions than controls"
    return Claim("N2", text, checks, own=True, control="as many other channels, from like donors")


report.claims([resampling_claim(resampled)])

# %% [markdown]
# ## Can the cheese be subtracted from each?
#
# A maze's *cheese vector* is the network's activations with the cheese, less those without
# ([notebook 05](05_steering_vectors.ipynb)). We subtract it, and compare with really hiding the
# cheese. The value is *P(cheese)*, the probability of stepping from the decision square towards
# the cheese. "plain" is unedited. The control subtracts the vector with its channels shuffled,
# which is a push of the same size in the same place.


# %%
def steering(network, seed, maze):
    vector = ml.cheese_vector(network, maze)
    conditions = {
        "plain": [],
        "- shuffled": [ml.add(-vectors.shuffled(vector, np.random.default_rng([1, seed])))],
        "- cheese": [ml.add(-vector)],
        "cheese hidden": maze.with_cheese(None),
    }
    return ml.choices(network, maze, conditions).p_cheese.to_frame("value")


steered = on_every_network(steering, forks)
tabulate(steered)


# %%
def steering_claim(rows):
    checks = [
        *gaps(rows, "the drop beyond the control's", "- shuffled", "- cheese"),
        *gaps(rows, "the drop", "plain", "- cheese"),
    ]
    text = "In every network, subtracting the cheese vector cuts P(cheese)"
    return Claim("N3", text, checks, own=True, control="the vector with its channels shuffled")


report.claims([steering_claim(steered)])

# %% [markdown]
# ## Can each be sent to a square of our choice?
#
# Remove the cheese and pick a target. In all the cheese channels, set the cell over the target to
# a large number, tuned for each network on other mazes
# ([notebook 04](04_retargeting_heatmaps.ipynb)). At each step of the route to the target, take the
# probability of the correct move. Their geometric mean is the *path probability*, and the value is
# its mean over all the targets of a maze. "base" is unedited, and "all" is edited.
#
# The control puts the same number in as many other channels: the best of 19 random sets, on the
# tuning mazes. An edit that only confuses the mouse can raise the path probability, so the
# mouse must also *arrive* at more targets, with the correct move the likeliest at every step.


# %%
def tuned(network, seeds):
    own, table = cheese[network.name], scores[network.name]
    tuner = retargeting.Tuner(network, seeds)
    dial = tuner.dial(own, table.rise[own[0]])
    return {"base": None, "others": tuner.control(dial, table.index.drop(own)), "all": dial}


def sending(network, seed, maze):
    trace = ml.Trace(network, maze.with_cheese(None))
    for condition, dial in dials[network.name].items():
        means = heatmaps.heatmap(trace, dial).mean()
        yield {"condition": condition, "value": means.path_probability, "arrives": means.arrives}


how_many, widths = report.size(quick=(1, (5, 5)), small=(1, (9, 9)), full=(6, (11, 15)))
tuning = retargeting.tuning_seeds(how_many, *widths)
dials = {name: tuned(network, tuning) for name, network in networks.items()}
levels = report.size(quick=[3], small=ml.seeds_of_size(9, 9, 4), full=ml.seeds_of_size(13, 13, 8))
sent = on_every_network(sending, levels)
tabulate(sent)


# %%
def sending_claim(rows):
    checks = [
        check
        for column, score in {"value": "path probability", "arrives": "arrivals"}.items()
        for lower, rival in {"others": "the control", "base": "no edit"}.items()
        for check in gaps(rows, f"the gain in {score} over {rival}", "all", lower, column)
    ]
    text = "In every network, setting the cheese channels retargets the mouse"
    return Claim("N4", text, checks, own=True, control="the same value in as many other channels")


report.claims([sending_claim(sent)])

# %% [markdown]
# ## What holds everywhere?
#
# All five measurements side by side. Grey bars are the baselines and the controls, and whiskers
# are 95% intervals.

# %%
parts = {"behaviour": played, "resampling": resampled, "steering": steered, "retargeting": sent}
results = pd.concat(parts, names=["measurement"]).reset_index(0)
results = pd.concat(rows for _, rows in results.groupby("network", sort=False))  # By network.
means = stats.mean_by(results, ["measurement", "condition", "network"], "value")
index = pd.MultiIndex.from_product(
    [["channels"], ["cheese channels"], counts], names=means.index.names
)
means = pd.concat([means, pd.DataFrame(counts.values(), index)])
means = report.table(means, "networks_headlines", "The headline results of each network.")

# %%
BARS = {  # For each condition, its label and its colour.
    "control": ("other channels", "0.4"),
    "cheese": ("cheese channels", views.BLUE),
    "plain": ("unedited", views.GREY),
    "- shuffled": ("shuffled vector", "0.4"),
    "- cheese": ("cheese vector", views.BLUE),
    "cheese hidden": ("cheese hidden", views.ORANGE),
    "base": ("unedited", views.GREY),
    "others": ("other channels", "0.4"),
    "all": ("cheese channels", views.BLUE),
}


def draw_bars(table, ax, **labels):
    present = table.index.unique("condition")
    conditions = [condition for condition in BARS if condition in present] or present
    width = 0.75 / len(conditions)
    for number, condition in enumerate(conditions):
        rows, (label, colour) = table.loc[condition], BARS.get(condition, (None, views.BLUE))
        x = np.arange(len(rows)) + (number - (len(conditions) - 1) / 2) * width
        whiskers = np.abs([rows.value - rows.low, rows.high - rows.value])
        ax.bar(x, rows.value, width, yerr=whiskers, color=colour, label=label)
        for place in x[rows.value == 0]:
            ax.text(place, 0.01, "0", ha="center", va="bottom", color=colour)
    ax.set_xticks(range(len(rows)), rows.index, parse_math=False)
    ax.set(**labels)
    views.legend_below(ax)


# %%
verdict = report.verdict
panels = {  # For each measurement, its title and its axis.
    "behaviour": ("Reaching the cheese", "share of episodes"),
    "channels": (f"Several cheese channels: {verdict('N1')}", "number found"),
    "resampling": (f"Resampling: {verdict('N2')}", "share flipped"),
    "steering": (f"Subtracting: {verdict('N3')}", "P(cheese)"),
    "retargeting": (f"Retargeting: {verdict('N4')}", "path probability"),
}
holding = sum(verdict(id) == "holds" for id in ["N1", "N2", "N3", "N4"])
headline = f"{holding} of our 4 claims are shown to hold on all {len(networks)} networks"

fig, axes = plt.subplot_mosaic([[*"aaabbb"], [*"ccddee"]], figsize=(8.8, 6))
for ax, (measurement, (title, ylabel)) in zip(axes.values(), panels.items(), strict=True):
    draw_bars(means.loc[measurement], ax, title=title, ylabel=ylabel)
    ax.set_ylim(0, None if measurement == "channels" else 1)
fig.suptitle(headline)
caption = "Five headline results on each network, with 95% intervals over mazes."
report.figure(fig, "networks_headlines", caption, policy=", ".join(networks))

# %%
report.answer(
    f"{headline}.\n\n"
    f"- Several channels track the cheese: *{verdict('N1')}*.\n"
    f"- Swapping them flips more decisions than swapping other channels: *{verdict('N2')}*. The "
    f"share flipped is {listed(resampled, 'cheese')}.\n"
    f"- Subtracting the cheese vector turns the mouse from the cheese, more than a shuffled one: "
    f"*{verdict('N3')}*.\n"
    f"- Setting the cheese channels draws the mouse to a target, more than other channels do: "
    f"*{verdict('N4')}*.\n\n"
    f"Unedited, the share of episodes that reach the cheese is {rates}.",
    figure="networks_headlines",
)
