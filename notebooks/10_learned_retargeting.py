# %% [markdown]
# # Learned retargeting: can we send the mouse anywhere, despite the cheese?
#
# [Notebook 04](04_retargeting_heatmaps.ipynb) sends the mouse to a target square by setting one
# cell of the *cheese channels*, those that light up over the cheese. Here we go past the paper: we
# learn the edit, and leave the real cheese in the maze to compete with it. The network stays
# frozen, and the edit depends on the target alone. It is told neither the walls, nor where the
# cheese is, nor where the mouse is.

# %% tags=["parameters"]
samples = "small"  # "full" for the committed results, "quick" for a smoke test
policy_name = "region5"  # a bundled network, or the path of a checkpoint
device = "cpu"
out = "../build"

# %%
from functools import partial
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch

import mazelens as ml
from mazelens import stats, views
from mazelens.report import Check, Claim, Report
from mazelens.studies import channels, heatmaps, retargeting
from mazelens.studies.learned import comparison, controls, edit

policy = ml.load_policy(policy_name, device)
report = Report("10_learned_retargeting", out, samples, policy)
report.opening()

# %% [markdown]
# ## What is learned?
#
# The edit turns each activation *h* into `keep * h + add`. A *keep* of 0 silences a channel in one
# cell, and a *keep* of 2 doubles it. It does so at five layers, from `block2.pool` to
# `block3.res1`. Each layer's two maps are drawn, cell by cell, by a tiny network, its *painter*.
# That is given 14 numbers: where the cell is, where the target is, a constant, and three blurs
# around the target with their slopes. This is the whole form:


# %%
def paint(painter, layer, target):
    side = 16 if layer.startswith("block2") else 8
    inputs = edit.describe([target], side)[0]  # (rows, columns, 14)
    features = torch.cat([inputs, (inputs @ painter.hidden).relu()], dim=2)
    keep, add = 1 + features @ painter.keep, features @ painter.add
    return ml.Edit(layer, keep.movedim(2, 0), add.movedim(2, 0))


# %% [markdown]
# An *example* is a maze, a target, and a square on the route from the start to that target. Put the
# mouse on the square, make the edit, and read *p*, the probability of the *correct move* along the
# route. The usual loss, -log *p*, has no ceiling, so routes that are beyond the network would drown
# out the rest. Ours is nearly the same when *p* is high, but levels off.


# %%
def right_move_probability(trace, square, target, *edits):
    moves = trace.field(*edits, squares=[square])[square]
    return moves[trace.maze.first_move(square, target)]


def loss(p):
    return (1 - p**0.3) / 0.3


# %% [markdown]
# `ml.learn_retargeting` starts from no edit, and runs Adam on the painters' matrices. Each
# step draws 32 examples from levels that we never score. The result is a function from a target to
# its edit. A full run learns it afresh. A small run saves those minutes by loading the edit that
# comes with `region5`, which the same call made.

# %%
if samples == "small" and policy.digest == ml.load_policy("region5").digest:
    learned = ml.load_retargeting(policy)
else:
    learned = ml.learn_retargeting(
        policy, **report.size(quick={"steps": 2}, small={"steps": 60}, full={})
    )

losses = pd.Series(learned.losses, range(1, len(learned.losses) + 1))
span = max(len(losses) // 20, 1)
first, last = losses.head(min(span, 4)).mean(), losses.tail(span).mean()  # It falls fast at first.

fig, ax = plt.subplots(figsize=(6.4, 3.6))
ax.plot(losses, color=views.GREY, linewidth=0.5, alpha=0.6, label="one step's 32 new examples")
ax.plot(losses.rolling(span, center=True).mean(), color=views.BLUE, label=f"mean of {span} steps")
ax.set(xlabel="step", ylabel="loss", ylim=(0, None))
ax.set_title(f"In {len(losses):,} steps the loss goes from {first:.2f} to {last:.2f}")
views.legend(fig)
report.figure(fig, "learned_loss", "The loss at each step of learning.")

# %% [markdown]
# Now one example by hand, from a level that learning never saw. On level 0, aim at the top-left
# corner, and stand the mouse on that square of the route where the correct move is least likely.

# %%
level, target = ml.Maze.from_seed(0), (18, 6)
painted = [paint(painter, layer, target) for layer, painter in learned.painters.items()]
trace = ml.Trace(policy, level, "block2.pool")
square = min(level.routes.to(target)[:-1], key=lambda s: right_move_probability(trace, s, target))
before, after = (right_move_probability(trace, square, target, *e) for e in ([], painted))

fig, axes = views.panels(1, 3, 2.8)
views.draw_path(trace.field(), axes[0], f"No edit: p = {before:.2g}")
views.draw_maze(level, axes[1], "Its change at block2.pool", margin=True)
change = comparison.changes(trace, painted)["block2.pool"].norm(dim=0)
fig.colorbar(views.draw_cells(axes[1], change), ax=axes[1], label="size, over all channels")
views.draw_path(trace.field(*painted), axes[2], f"Learned edit: p = {after:.2g}")
for ax in axes[::2]:
    views.mark(ax, "mouse", square)
    views.mark(ax, "target", target)
for ax in axes:
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
views.legend(fig)
report.figure(fig, "learned_example", "One example, without and with the learned edit.")
report.finding(
    f"On this example the edit takes *p* from {before:.2g} to {after:.2g}, and so the loss from "
    f"{loss(before):.2f} to {loss(after):.2f}."
)

# %% [markdown]
# ## Where can it send the mouse?
#
# The mouse *arrives* if the correct move is the likeliest at every step of the route, so one wrong
# step is a miss. A square lies *behind the cheese* if its route from the start crosses the cheese.
# The game would end on the way, so such squares are no targets, and nor is the cheese's own.


# %%
def open_targets(maze):
    return [t for t in sorted(maze.routes.previous) if maze.cheese not in maze.routes.to(t)]


def arrive(trace, tries):
    """Whether each (target, edits) arrives. All go a few steps at a time, and stop at a miss."""
    ahead, missed = dict(enumerate(trace.maze.routes.to(target) for target, _ in tries)), set()
    while ahead:
        stride = max(32 // len(ahead), 4)  # Enough to fill one of the network's batches.
        fields = trace.fields([(tries[n][1], route[:-1][:stride]) for n, route in ahead.items()])
        for (n, route), field in zip(ahead.items(), fields, strict=True):
            moves = field.probabilities[:, :4].argmax(1)
            if list(map(trace.maze.step, route, moves)) != route[1 : stride + 1]:
                missed.add(n)
        ahead = {n: r[stride:] for n, r in ahead.items() if n not in missed and r[stride + 1 :]}
    return [n not in missed for n in range(len(tries))]


def sample(seed, maze, count):
    """Random targets. A smaller sample is the start of a larger one."""
    targets = open_targets(maze)
    return [targets[n] for n in np.random.default_rng(seed).permutation(len(targets))[:count]]


def score(network, methods, seeds, count, cheese=True, layer="block2.pool"):
    """A *method* is a function from a target to its edit, or None for no edit."""

    def arrivals(seed, maze):
        trace = ml.Trace(network, maze if cheese else maze.with_cheese(None), layer)
        pairs = list(product(enumerate(sample(seed, trace.maze, count)), methods))
        tries = [(target, heatmaps.edits_for(methods[name], target)) for (_, target), name in pairs]
        for ((draw, _), name), arrived in zip(pairs, arrive(trace, tries), strict=True):
            yield {"size": maze.size, "draw": draw, "method": name, "arrives": arrived}

    return ml.sweep(arrivals, seeds)


def levels(size, count, first):
    """The first levels of this width in which the cheese does not bar every square."""
    seeds = ml.seeds_of_size(size, size, 2 * count + 3, first)
    return [seed for seed in seeds if open_targets(ml.Maze.from_seed(seed))][:count]


# %% [markdown]
# The rival is the paper's *hand-set* edit, at the paper's layer, `block2.res1`. It sets the cell
# over the target in all the cheese channels. We give it the strength at which the mouse arrives
# most often, with the cheese present, in mazes that we do not score.

# %%
width, count = report.size(quick=(5, 1), small=(9, 2), full=(13, 6))
tuning = {"seeds": levels(width, count, first=1200), "count": report.size(quick=1, small=4, full=8)}


def hand_set(network):
    scores = channels.to_study(ml.channel_scores(network))
    dials = {n: retargeting.Dial(scores.index, n * scores.rise.iloc[0]) for n in (1, 2, 4, 8, 16)}
    tried = score(network, dials, **tuning, layer="block2.res1")
    return dials[tried.groupby("method").arrives.mean().idxmax()]


dial = hand_set(policy)
methods = {"no edit": None, "hand-set": dial, "learned": learned}

# %%
shown = report.size(quick=3, small=0, full=48)
maze = ml.Maze.from_seed(shown)
before_edit = {"no edit": "block2.res1", "hand-set": "block2.res1", "learned": "block2.pool"}
maps = [
    heatmaps.heatmap(ml.Trace(policy, maze, before_edit[name]), method, open_targets(maze))
    for name, method in methods.items()
]
behind = maze.squares - {maze.start, maze.cheese, *open_targets(maze)}
behind = np.reshape(sorted(behind), (-1, 2))

fig, axes = views.panels(1, 3, 2.8)
for name, table, ax in zip(
    ["No edit", "The paper's edit", "Learned edit"], maps, axes, strict=True
):
    title = f"{name}\narrives at {table.arrives.mean():.0%} of targets"
    views.draw_heatmap(maze, table, ax, title, by="arrives")
    views.mark(ax, "cheese", maze.cheese)
    ax.scatter(
        *behind.T[::-1], s=14, marker="x", color=views.GREY, label="behind the cheese", zorder=3
    )
    ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
fig.suptitle(f"Where the mouse can be sent on level {shown}, with the cheese left in")
fig.set_figheight(4)
views.legend(fig)
report.figure(fig, "learned_heatmaps", "Where the mouse arrives despite the cheese, by edit.")

unedited, by_hand, by_learning = (f"{table.arrives.mean():.0%}" for table in maps)
report.finding(
    f"On level {shown} the mouse arrives at {by_learning} of the targets under the learned edit, "
    f"at {by_hand} under the hand-set one, and at {unedited} with none."
)

# %% [markdown]
# Steer it yourself. A strength of 1 is the edit as it was learned or tuned. In the
# [playground](08_playground.ipynb) you can click on a target, in any maze.

# %%
traces = {True: trace, False: ml.Trace(policy, level.with_cheese(None), trace.layer)}


def draw_edit(ax, strength=1.0, method="learned", row=18, col=6, with_cheese=True):
    target = row, col
    field = traces[with_cheese].field(controls.scaled(methods[method], strength)(target))
    views.draw_path(field, ax, f"Policy: {policy.name}")
    views.mark(ax, "target", target)
    if target not in field.maze.squares:
        return f"{target} is a wall. {views.miss(field, target)}."
    return f"The path {'reaches' if target in field.path() else 'misses'} {target}."


place = {"row": (6, 18), "col": (6, 18), "with_cheese": True}
views.interact(draw_edit, strength=(0.0, 1.5), method=["learned", "hand-set"], **place)

# %% [markdown]
# ## Does it work in fresh mazes?
#
# A full run scores six random targets in each of 100 mazes of each size, which played no part in
# learning or in choosing its settings. Each maze counts once, and intervals resample mazes.
#
# Any large edit might shake the mouse off the cheese, and some targets would then be reached by
# luck. So the control is the learned edit for the *opposite square*, across the middle of the maze.
# It is as large and as well made, and only its target is wrong. We also take the cheese away, and
# then score two targets, drawn from all the squares.

# %%
sizes, mazes, each = report.size(quick=([7], 1, 1), small=([13], 5, 2), full=([13, 25], 100, 6))
fresh = {size: levels(size, mazes, first=300_000) for size in sizes}
seeds = [seed for size in sizes for seed in fresh[size]]
scored = pd.concat(
    [
        score(policy, methods | {"opposite square": controls.misdirected(learned)}, seeds, each),
        score(policy, {"learned, no cheese": learned}, seeds, min(each, 2), cheese=False),
    ]
)
results = stats.mean_by(scored, ["size", "method"], "arrives")
report.table(results, "learned_scores", "The share of targets arrived at, in fresh mazes.")


# %%
def draw_shares(shares, ax):
    """A labelled bar for each method, with its 95% interval."""
    shares = shares.sort_values("value")
    colours = [views.BLUE if name.startswith("learned") else views.GREY for name in shares.index]
    whiskers = np.abs([shares.value - shares.low, shares.high - shares.value])
    ax.barh(shares.index, shares.value, xerr=whiskers, color=colours, height=0.6)
    for y, (value, _, high) in enumerate(shares.to_numpy()):
        ax.text(np.fmax(value, high) + 0.02, y, f"{value:.0%}", va="center")
    ax.set(xlim=(0, 1.14), xticks=[0, 0.5, 1], xlabel="share of targets arrived at")
    ax.grid(False, axis="y")


def by_size(method):
    shares = results.value.xs(method, level="method")
    return " and ".join(f"{share:.0%} of targets in {n}x{n} mazes" for n, share in shares.items())


fig, axes = plt.subplots(1, len(sizes), figsize=(8.4, 3.2), squeeze=False)
for size, ax in zip(sizes, axes.flat, strict=True):
    draw_shares(results.loc[size], ax)
    ax.set_title(f"{mazes} mazes of {size}x{size}")
fig.suptitle(f"The mouse arrives at {by_size('learned')}")
report.figure(fig, "learned_arrivals", "Arrivals in fresh mazes, with 95% intervals.")

# %% [markdown]
# The claims set no pass mark on the share itself. They need the learned edit to *lead*: in the same
# mazes and on the same targets, it must arrive more often than each rival.


# %%
def leads(table, rivals, where=""):
    shares = stats.per_maze(table, "method", "arrives")
    return [
        Check(f"share arrived at{where}", stats.mean(shares["learned"])),
        *(
            Check(
                f"lead over {rival}{where}", stats.mean(shares["learned"] - shares[rival]), above=0
            )
            for rival in rivals
        ),
    ]


CONTROL = "the learned edit for the opposite square"


def despite_cheese(id, table, size):
    text = f"Despite the cheese, a learned edit retargets the mouse in {size}x{size} mazes"
    if (part := table[table["size"] == size]).empty:
        why = f"no {size}x{size} maze was scored"
        return Claim(id, text, untested=why, own=True, control=CONTROL)
    checks = leads(part, ["hand-set", "no edit", "opposite square"])
    return Claim(id, text, checks, own=True, control=CONTROL)


report.claims([despite_cheese("L1", scored, 13), despite_cheese("L2", scored, 25)], needs="cheese")
report.finding(f"With the cheese taken away, it arrives at {by_size('learned, no cheese')}.")

# %% [markdown]
# ## Which part of the edit does the work?
#
# We try *keep* and *add* alone. Nothing told the learning about the cheese channels, which run
# through `block2`. So we also try the edit's part in those channels, and *all the rest*. If the
# rest still steers, the cheese channels are one handle among several. Two controls answer doubts:
#
# - Would any edit this large do? *Noise* is a random change of the same size.
# - Are the mazes simply easy? A mouse that *heads straight* uses no network. It steps to the open
#   square nearest the target, and never turns round.
#
# From here on we score two targets in a fifth of the mazes, with both sizes together. A small run
# scores only a handful: it shows the method, and a full run the result.

# %%
few = {"seeds": [s for size in sizes for s in fresh[size][: max(mazes // 5, min(mazes, 2))]]}
few["count"] = min(each, 2)
known = scored[scored.seed.isin(few["seeds"]) & (scored.draw < few["count"])]


def in_block(name):
    return lambda target: [one for one in learned(target) if one.layer.startswith(name)]


outside = controls.masked(in_block("block2"), dial.channels, keep=False)
parts = {
    "keep only": lambda target: [ml.Edit(one.layer, keep=one.keep) for one in learned(target)],
    "add only": lambda target: [ml.Edit(one.layer, add=one.add) for one in learned(target)],
    "cheese channels only": controls.masked(in_block("block2"), dial.channels, keep=True),
    "all the rest": lambda target: [*outside(target), *in_block("block3")(target)],
    "noise": controls.randomised(learned),
}


def heads_straight(seed, maze):
    table = controls.heading_straight(maze, sample(seed, maze, few["count"]), turns_back=False)
    return table.assign(method="heads straight")


whole = known[known.method.isin(["learned", "no edit"])]
tried = pd.concat([whole, score(policy, parts, **few), ml.sweep(heads_straight, few["seeds"])])
shares = stats.mean_by(tried, "method", "arrives")
report.table(shares, "learned_parts", "Arrivals under parts of the learned edit, and controls.")
share = shares.value.map("{:.0%}".format)

fig, ax = plt.subplots(figsize=(7.2, 3.8))
draw_shares(shares, ax)
fig.suptitle(
    f"The whole edit arrives at {share['learned']}, and its part in the cheese channels at "
    f"{share['cheese channels only']}"
)
report.figure(fig, "learned_parts", "Parts of the learned edit, with the cheese present.")
report.finding(
    f"The whole edit arrives at {share['learned']} of these targets, *keep* alone at "
    f"{share['keep only']} and *add* alone at {share['add only']}. In the {len(dial.channels)} "
    f"cheese channels it arrives at {share['cheese channels only']}, and with all the rest at "
    f"{share['all the rest']}. Noise gives {share['noise']}, heading straight "
    f"{share['heads straight']}, and no edit {share['no edit']}."
)

# %% [markdown]
# ## Does it need these layers, or this network?
#
# Now we learn several edits, each in an equally short run. One is for each bundled network. One
# acts at the paper's layer alone: if the search has begun by then, it should steer less well. The
# last is for a network with random weights. If the edit solved the maze by itself, it would work
# there too.

# %%
steps = report.size(quick=1, small=24, full=80)
briefly = partial(ml.learn_retargeting, steps=steps)


def short_run(network, rival):
    ours = briefly(network)
    tried = {"learned": ours, "opposite square": controls.misdirected(ours)}
    return score(network, tried | ({"hand-set": rival} if rival else {}), **few)


runs = {policy.name: pd.concat([short_run(policy, None), known[known.method == "hand-set"]])}
for name in report.size(quick=["region3"], small=[], full=ml.BUNDLED):
    if name not in runs and (other := ml.load_policy(name, device)).digest != policy.digest:
        runs[name] = short_run(other, hand_set(other))

at_papers_layer = briefly(policy, layers="block2.res1")
later = score(policy, {"learned": at_papers_layer}, **few, layer="block2.res1")
blank = short_run(ml.untrained_policy(policy.width, 1, device), None)
every_run = pd.concat(runs | {"paper's layer": later, "random weights": blank}, names=["run"])
brief = stats.mean_by(every_run.reset_index("run"), ["method", "run"], "arrives")
report.table(brief, "learned_short_runs", f"Arrivals after {steps} steps, by network and layer.")
reach = brief.value["learned"]

fig, ax = plt.subplots(figsize=(7.2, 3.8))
views.dots(brief, ax, xlabel="", ylabel="share of targets arrived at", ylim=(-0.03, 1.03))
ax.set_title(
    f"After {steps} steps it arrives at {reach[policy.name]:.0%} on this network, "
    f"and {reach['random weights']:.0%} on random weights"
)
report.figure(fig, "learned_short_runs", "Equally short runs, scored with the cheese present.")


# %%
def on_every_network(runs, steps):
    rivals = ["hand-set", "opposite square"]
    checks = [check for name, run in runs.items() for check in leads(run, rivals, f" on {name}")]
    text = f"In {steps} steps an edit learns to retarget {', '.join(runs)}"
    return Claim("L3", text, checks, own=True, control=CONTROL)


report.claims([on_every_network(runs, steps)], needs="cheese")
early, late = (stats.per_maze(t, "method", "arrives").learned for t in (runs[policy.name], later))
by_network = ", ".join(f"{reach[name]:.0%} on {name}" for name in runs)
report.finding(
    f"After {steps} steps the mouse arrives at {by_network}, and {reach['random weights']:.0%} on "
    f"random weights. At the paper's layer of {policy.name} it arrives at {late.mean():.0%}, so "
    f"the lead of five layers is {stats.mean(early - late)}."
)

# %% [markdown]
# ## How much control does an edit of natural size buy?
#
# An edit's size is its *norm*: the Euclidean length of the change that it makes to the layer. Real
# cheese changes the layer too, and we call the norm of that change the *natural size*. An edit that
# is many times larger shows what the network can be made to do, and not how it holds its goal.
#
# So we learn *under a limit* on the norm, in a short run for each limit. These edits only add, so
# that their norm is the same in every maze. Beside them go the hand-set edit, and the edit that was
# learned freely above and is *scaled down* afterwards. All act at the paper's layer, and the mazes
# have no cheese, so that each can be set against real cheese placed on the target.

# %%
empty = {seed: ml.Maze.from_seed(seed).with_cheese(None) for seed in few["seeds"]}
cases = [(s, maze, t) for s, maze in empty.items() for t in sample(s, maze, few["count"])]


def mean_norms(methods):
    """Of the change to the paper's layer, with the mouse at the start."""
    rows = []
    for _, maze, target in cases:
        read = partial(ml.Trace(policy, maze, "block2.pool").read, "block2.res1", [maze.start])
        plain = read()
        rows.append([float((read(method(target)) - plain).norm()) for method in methods.values()])
    return dict(zip(methods, np.mean(rows, axis=0), strict=True))


natural = np.mean([float(ml.cheese_vector(policy, m.with_cheese(t)).norm()) for _, m, t in cases])
free = mean_norms({"one layer": at_papers_layer, "full": learned})
times = free["full"] / natural
resting = float(trace.read("block2.res1", [level.start])[0, list(dial.channels)].mean())
sized = {}
for multiple in report.size(quick=[1], small=[1], full=[0.5, 1, 2, 4]):
    limit = multiple * natural
    sized["learned", multiple] = briefly(policy, layers="block2.res1", limit=limit)
    value = resting + limit / len(dial.channels) ** 0.5  # So that its norm is close to the limit.
    sized["hand-set", multiple] = retargeting.Dial(dial.channels, value)
sized["scaled down", 1] = controls.scaled(at_papers_layer, natural / free["one layer"])
sized["opposite square", 1] = controls.misdirected(sized["learned", 1])

limited = score(policy, sized | {("no edit", 0): None}, **few, cheese=False, layer="block2.res1")
limited[["method", "multiple"]] = limited.method.tolist()
real = [
    {"seed": seed, "arrives": arrived}
    for seed, maze, target in cases
    for arrived in arrive(ml.Trace(policy, maze.with_cheese(target)), [(target, [])])
]
limited = pd.concat([limited, pd.DataFrame(real).assign(method="real cheese", multiple=1)])
curve = stats.mean_by(limited, ["method", "multiple"], "arrives")
norms = mean_norms(sized) | {("no edit", 0): 0, ("real cheese", 1): natural}
curve["norm"] = [norms[key] for key in curve.index]
report.table(curve, "learned_against_norm", "Arrivals by the edit's size, with no cheese.")

# %%
LOOKS = {
    "learned": {"color": views.BLUE, "marker": "o", "lw": 2.5, "label": "learned under the limit"},
    "scaled down": {
        "color": views.SKY,
        "marker": "v",
        "ls": "",
        "label": "learned freely, scaled down",
    },
    "hand-set": {"color": views.ORANGE, "marker": "s", "label": "hand-set"},
    "real cheese": {"color": "black", "marker": "*", "ms": 13, "ls": "", "label": "real cheese"},
    "opposite square": {"color": views.GREY, "marker": "X", "ls": "", "label": "opposite square"},
}


def draw_against_norm(curve, ax):
    natural = curve.norm["real cheese"].item()
    for method, look in LOOKS.items():
        norm, value, low, high = curve.loc[method][["norm", "value", "low", "high"]].to_numpy().T
        ax.errorbar(
            norm / natural, value, np.abs([value - low, high - value]), elinewidth=0.6, **look
        )
    ax.axhline(curve.value["no edit"].item(), color="0.3", lw=1, ls=":", label="no edit")
    ax.set_xscale("log", base=2)
    ax.set(xlabel="norm, in multiples of real cheese's", ylabel="share of targets arrived at")
    ax.set(xlim=(0.35, 5.6), ylim=(-0.03, 1.03))
    ax.xaxis.set_major_formatter("{x:g}")


at_natural = curve.value.xs(1, level="multiple").map("{:.0%}".format)
fig, ax = plt.subplots(figsize=(7.2, 4.4))
draw_against_norm(curve, ax)
ax.set_title(
    f"At natural size a learned edit arrives at {at_natural['learned']}, "
    f"and real cheese at {at_natural['real cheese']}"
)
views.legend(fig)
report.figure(fig, "learned_against_norm", "Arrivals against the edit's norm, with no cheese.")


# %%
def at_equal_size(table):
    checks = leads(table[table.multiple == 1], ["hand-set", "opposite square"])
    text = "Learned under real cheese's norm, an edit beats a hand-set one of that size"
    return Claim("L4", text, checks, own=True, control=CONTROL)


report.claims([at_equal_size(limited)], needs="cheese")
rivals = {name: sized[name, 1] for name in ("learned", "hand-set")}
contested = score(policy, rivals, **few, layer="block2.res1")
contested = stats.mean_by(contested, "method", "arrives").value
on_size = (
    f"The full edit changes the paper's layer {times:.1f} times as much as real cheese does. At "
    f"natural size and with no cheese, an edit learned in {steps} steps under that limit arrives "
    f"at {at_natural['learned']} of targets, one scaled down afterwards at "
    f"{at_natural['scaled down']}, the hand-set one at {at_natural['hand-set']}, and real cheese "
    f"at {at_natural['real cheese']}."
)
report.finding(
    f"{on_size} Against the cheese, the limited edit arrives at {contested['learned']:.0%} and the "
    f"hand-set one of that size at {contested['hand-set']:.0%}."
)

# %% [markdown]
# ## The answer

# %%
hand = " and ".join(f"{x:.0%}" for x in results.value.xs("hand-set", level="method"))
report.answer(
    f"With the cheese left in, a learned edit sends the mouse to {by_size('learned')}, where the "
    f"paper's edit manages {hand}. Squares behind the cheese are left out. {on_size}",
    figure="learned_heatmaps",
)
