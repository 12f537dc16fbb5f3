"""Shares the machine among the notebooks, and runs them side by side."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from mazelens.rebuild.execute import Run
from mazelens.rebuild.meter import Meter
from mazelens.rebuild.sources import Source

# Rough seconds of one core at full size. Only their proportions matter.
SECONDS = {
    "00_tour": 60,
    "01_behavioural_stats": 800,
    "02_cheese_channels": 35,
    "03_causal_scrubbing": 230,
    "04_retargeting_heatmaps": 660,
    "05_steering_vectors": 80,
    "06_search_probe": 180,
    "07_deception_shielding": 20,
    "08_playground": 30,
    "09_other_networks": 250,
    "10_learned_retargeting": 950,
    "11_goal_subspace": 140,
    "12_which_algorithm": 200,
    "13_exercises": 5,
}
UNKNOWN_SECONDS = 400  # A reader's own notebook starts early, in case it is long or fails.
MOST_THREADS = 8  # The network's batches are small, and leave little for more threads to do.
BYTES_EACH = 1.5e9
# A container's memory limit, under each version of cgroups. psutil sees only the host's memory.
MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Room:
    """What the running notebooks may take between them."""

    notebooks: int
    threads: float

    def holds(self, runs: Sequence[Run]) -> bool:
        return len(runs) <= self.notebooks and sum(run.threads for run in runs) <= self.threads


def room(jobs: int | None, device: str) -> Room:
    if jobs:
        return Room(jobs, float("inf"))
    # A GPU's memory is not ours to count.
    return Room(max(1, int(_free_memory() / BYTES_EACH)) if device == "cpu" else 1, _cores())


def plan(chosen: Sequence[Source]) -> list[Run]:
    """A run of each notebook, longest first, with as large a share of the cores as of the work.

    Threads can change a sum's last digits, so their number never depends on `--jobs`, on free
    memory, or on what has finished.
    """
    seconds = {source.name: SECONDS.get(source.name, UNKNOWN_SECONDS) for source in chosen}
    asked = os.environ.get("OMP_NUM_THREADS", "")
    most = int(asked) if asked.isdecimal() else MOST_THREADS
    cores_a_second = _cores() / sum(seconds.values())
    runs = [
        Run(source, work, threads=max(1, min(most, round(work * cores_a_second))))
        for source in chosen
        for work in [seconds[source.name]]
    ]
    return sorted(runs, key=lambda run: -run.work)


def side_by_side(runs: Sequence[Run], room: Room, carry_out: Callable[[Run], object]) -> None:
    """Carry out each run, in order, as room comes free. The first failure stops them all."""
    waiting, running = list(runs), dict[Future[object], Run]()
    with Meter(runs) as meter, ThreadPoolExecutor(len(runs)) as pool:
        try:
            while waiting or running:
                while waiting and room.holds([*running.values(), waiting[0]]):
                    meter.started(run := waiting.pop(0))
                    running[pool.submit(carry_out, run)] = run
                for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    future.result()
                    meter.finished(running.pop(future))
                meter.refresh()
        except KeyboardInterrupt:
            places = " and in ".join(run.place for run in running.values())
            raise KeyboardInterrupt(f"Interrupted in {places}." if places else "") from None
        finally:
            for run in runs:
                run.stop()


def _cores() -> int:
    """Those that this process may use, given its affinity and its container."""
    return joblib.cpu_count()


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    for path in MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            free = min(free, int(Path(path).read_bytes()))
    return free
