"""`rheon search` beside its fastest peers. Rheon's time is the whole command's, and theirs the search alone."""

import shutil
import sys
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import points
from commands import call
from rig import Rig, announce
from tables import Table

COUNTS = (1_000_000, 10_000_000)
REPEATS = 3
AGREEMENT = 1e-3
"""PyPI's dbscan misses a few pairs."""


class Task(NamedTuple):
    title: str
    command: str
    min_points: int
    peer: str
    aim: int


TASKS = [
    Task("10 nearest", "knn", 0, "quitefastmst", 2),
    Task("spanning tree", "emst", 0, "quitefastmst", 2),
    Task("DBSCAN, 2 points", "dbscan", 2, "dbscan", 4),
    Task("DBSCAN, 10 points", "dbscan", 10, "dbscan", 4),
]


def time_rheon(rig: Rig, task: Task, file: Path, count: int) -> tuple[float, float]:
    """The best seconds, and the sum that the peer must agree with."""
    out = rig.folder / "search.out"
    command = ["rheon", "search", task.command, str(file), f"--out={out}", f"--threads={rig.threads}", "--device=cpu"]
    dbscan = [f"--eps={points.linking_length(count)}", f"--min-points={task.min_points}"]
    seconds = []
    for _ in range(REPEATS):
        shutil.rmtree(out, ignore_errors=True)
        start = time.perf_counter()
        report = call([*command, "--json", *{"knn": ["--k=10"], "emst": [], "dbscan": dbscan}[task.command]])
        seconds.append(time.perf_counter() - start)
    if task.command == "knn":
        return min(seconds), float(np.load(out / "distances.npy", mmap_mode="r")[:, -1].sum(dtype=np.float64))
    return min(seconds), report["weight" if task.command == "emst" else "noise"]


def measure(rig: Rig) -> Table:
    table = [["search", "points", "Rheon, s", "peer, s", "ratio", "aim"]]
    script, file = Path(__file__).with_name("peer_search.py"), rig.folder / "points.npy"
    threads = [f"{name}_NUM_THREADS={rig.threads}" for name in ("OMP", "PARLAY")]
    for count, kind in product(COUNTS, ("uniform", "clustered")):
        np.save(file, points.make(kind, count))
        for task in TASKS:
            which = f"{count // 1_000_000}M {kind}"
            announce(f"{task.title}, {which}")
            seconds, check = time_rheon(rig, task, file, count)
            arguments = [file, task.command, task.min_points, REPEATS if count == COUNTS[0] else 2]
            peer = call(["env", *threads, sys.executable, str(script), *map(str, arguments)])
            if abs(check - peer["check"]) > AGREEMENT * check:
                sys.exit(f"{task.title}, {which}: Rheon's check is {check}, and {task.peer}'s {peer['check']}")
            theirs, ratio = f"{peer['seconds']:.2f} ({task.peer})", f"{peer['seconds'] / seconds:.1f}x"
            table.append([task.title, which, f"{seconds:.3f}", theirs, ratio, f"{task.aim}x"])
    return table
