"""The tables that vary a factor at a time from the default case, or add a feature to it."""

import sys

from commands import CommandError
from features import FEATURES
from problem import Problem
from rig import Rig
from tables import Table, beside

FAILED = "FAILED"


def rows(size: int) -> dict[str, Problem]:
    default = Problem((size,) * 3)
    vary, sample = default._replace, (max(1, size * 3 // 4),) * 3
    return {
        "default": default,
        "D3Q19": vary(lattice="D3Q19"),
        **{name: vary(collision=name) for name in ("srt", "trt", "cumulant4", "regularised")},
        **{name: vary(collision=name) for name in ("mrt", "central", "kbc")},
        "D3Q19-mrt": vary(lattice="D3Q19", collision="mrt"),
        "populations": vary(storage="populations"),
        **{name: vary(precision=name) for name in ("f64", "f16")},
        **{f"{edge}^3": vary(grid=(edge,) * 3) for edge in (32, 100)},
        "250x131x77": vary(grid=(250, 131, 77)),
        "400^3": vary(grid=(400,) * 3),
        **{f"{x}x{y}": vary(grid=(x, y), lattice="D2Q9") for x, y in ((2048, 2048), (440, 82))},
        "mesh-channel": vary(geometry="mesh"),
        **{f"porous-{name}": vary(grid=sample, geometry="porous", collision=name) for name in ("trt", "cumulant")},
        "pipe": vary(geometry="pipe"),
    }


def measure(rig: Rig, names: list[str]) -> Table:
    table = [["row", "Rheon", "lbmpy", "ratio"]]
    problems = rows(rig.size)
    for name in names:
        try:
            figures = beside(rig.run(problems[name]).mlups, rig.lbmpy(problems[name]))
        except CommandError as error:
            # One row must not cost the minutes that the others took.
            print(error, file=sys.stderr)
            figures = [FAILED, "", ""]
        table.append([name, *figures])
        print(*table[-1], sep="  ", file=sys.stderr)
    return table


def measure_features(rig: Rig, names: list[str]) -> Table:
    """Rates drift, so the flow alone is timed again before each feature."""
    table = [["feature", "geometry", "flow alone", "with it", "share"]]
    for name in names:
        alone = Problem(rig.cube, geometry=FEATURES[name])
        rig.runs.pop((alone, 1), None)
        without, rate = (rig.run(problem).mlups for problem in (alone, alone._replace(feature=name)))
        table.append([name, alone.geometry, f"{without:.0f}", f"{rate:.0f}", f"{rate / without:.0%}"])
        print(*table[-1], sep="  ", file=sys.stderr)
    return table
