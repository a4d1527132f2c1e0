"""Every command and solver from start to end: on a tiny job, a usual one, and ten times that."""

import contextlib
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import case_file
import event_files
import numpy as np
import points
from commands import Cost, cost
from problem import Problem
from rig import Rig, announce
from tables import Table

SCALES = (0.01, 1, 10)
type Job = Callable[[float], str]
"""Given its size beside the usual one, it leaves its inputs in the current folder and returns its command."""


def scaled(usual: int, scale: float, power: float = 1) -> int:
    return max(1, round(usual * float(scale**power)))


def bundled(name: str) -> str:
    Path(f"{name}.toml").unlink(missing_ok=True)
    cost(["rheon", "new", name])
    return f"{name}.toml"


def flow(geometry: str, scale: float, command: str = "run") -> str:
    edge = scaled(96, scale, 1 / 3)
    case = case_file.write(
        Problem((edge,) * 3, collision="trt" if geometry == "porous" else "cumulant", geometry=geometry), Path()
    )
    return f"{command} {case} --set time.steps=48 --set output=[{{name='all'}}]"


def view(scale: float) -> str:
    cost(["rheon", *flow("channel", scale).split()])
    return f"view {next(Path('case.out').glob('all.[bp][pv]*'))}"


def gas(options: str, scale: float) -> str:
    cells = ",".join([str(scaled(64, scale, 1 / 3))] * 3)
    return (
        f"run {bundled('mach-1-turbulence')} --set domain.cells=[{cells}] --set time.end= --set time.steps=8 {options}"
    )


def sweep(scale: float) -> str:
    gammas = ",".join(f"{1.3 + run / 1000}" for run in range(scaled(8, scale)))
    return f"run {bundled('sod')} --sweep gas.gamma={gammas}"


def shots(scale: float) -> str:
    return f"run {bundled('seismic-shots')} --set source[0].count={scaled(8, scale)}"


def imaging(case: str, options: str, scale: float) -> str:
    cost(["rheon", *shots(scale).split()])
    return f"run {bundled(case)} {options}"


def dipole(scale: float) -> str:
    frequencies = ",".join(f"{0.5 + number / 100}" for number in range(scaled(1, scale)))
    return f"run {bundled('sea-floor-em')} --set wave.frequencies=[{frequencies}]"


def search(command: str, scale: float) -> str:
    count = scaled(500_000, scale)
    np.save("points.npy", points.make("clustered", count))
    return f"search {command.format(eps=points.linking_length(count))} points.npy"


def tables(command: str, scale: float) -> str:
    event_files.write(Path("events.h5"), range(scaled(400_000, scale)))
    return f"select {command} events.h5"


SELECTION = f"--table {event_files.SLICES} --keys run,subrun,evt,subevt --where any({event_files.VERTICES}.npng3d>0)"
JOBS: dict[str, tuple[str, Job]] = {
    "info": ("", lambda _: "info"),
    "check a mesh": ("96^3 cells", partial(flow, "mesh", command="check")),
    "flow in a box": ("96^3 cells, 48 steps", partial(flow, "box")),
    "flow past a mesh": ("the same", partial(flow, "mesh")),
    "porous sample": ("the same", partial(flow, "porous")),
    "view": ("96^3 cells", view),
    "gas": ("64^3 cells, 8 steps", partial(gas, "")),
    "farmed gas": ("the same", partial(gas, "--farm")),
    "sweep": ("8 shock tubes", sweep),
    "shots": ("8 in 2-D", shots),
    "migration": ("the same", partial(imaging, "seismic-migration", "")),
    "inversion": ("the same, 3 iterations", partial(imaging, "seismic-inversion", "--set inversion.iterations=1")),
    "dipole": ("1 frequency", dipole),
    "knn": ("500,000 points", partial(search, "knn --k 10")),
    "dbscan": ("the same", partial(search, "dbscan --eps {eps}")),
    "hdbscan": ("the same", partial(search, "hdbscan --min-cluster-size 20")),
    "select": ("400,000 rows", partial(tables, f"{SELECTION} --out selected.parquet")),
    "concat": ("the same", partial(tables, "concat --keys run,subrun,evt --out all.h5")),
}


def time_job(rig: Rig, job: Job, scale: float) -> Cost:
    folder = rig.folder / "whole"
    folder.mkdir()
    with contextlib.chdir(folder):
        words = job(scale).split()
        hardware = [f"--threads={rig.threads}"] * (words[0] in ("run", "search", "select"))
        spent = cost(["rheon", *words, *hardware, *[f"--device={rig.device}"] * (words[0] in ("run", "search"))])
    shutil.rmtree(folder)
    return spent


def measure(rig: Rig, rows: list[str]) -> Table:
    table = [["command", "usual job", "tiny, s", "usual, s", "tenfold, s", "usual, MB", "tenfold, MB"]]
    for name in rows:
        announce(name)
        usual, job = JOBS[name]
        costs = [time_job(rig, job, scale) for scale in SCALES]
        seconds, megabytes = (f"{it.seconds:.2f}" for it in costs), (f"{it.megabytes:.0f}" for it in costs[1:])
        table.append([name, usual, *seconds, *megabytes])
    return table
