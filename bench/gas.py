"""A gas's rates, in memory and on a farm whose grid is four times its memory."""

import math
import time
from pathlib import Path

from commands import call
from rig import Rig, announce
from tables import Table
from targets import share

TURBULENCE = """
domain = {{ size = [1, 1, 1], cells = {cells} }}
gas = {{ gamma = 1.4 }}
initial = {{ density = 1.4, pressure = 1, stirring = 1 }}
boundary = {{ x = "periodic", y = "periodic", z = "periodic" }}
time = {{ steps = {steps} }}
checkpoint = {{ every = "never" }}
"""
CELL_BYTES = 40
STEPS = 8
FARM_SHARE = 0.65


def measure(rig: Rig) -> Table:
    table = [["gas", "MLUPS", "for each thread"]]
    for precision in ("f64", "f32"):
        announce(f"a gas in {precision}")
        options = [f"--precision={precision}", f"--size={rig.size}", f"--duration={rig.seconds * 1000:.0f}ms"]
        mlups = call(rig.rheon(1, "bench", "--gas", *options))["rows"][0]["mlups"]
        table.append([precision, f"{mlups:.1f}", f"{mlups / rig.threads:.1f}"])
    return table


def measure_farm(rig: Rig) -> Table:
    """Whole commands. The memory is a quarter of one copy of the grid, which an ordinary run holds twice."""
    cells, case = [2 * rig.size] * 3, Path(rig.folder, "gas.toml")
    case.write_text(TURBULENCE.format(cells=cells, steps=STEPS))
    memory = math.prod(cells) * CELL_BYTES // 4

    def rate(*options: str) -> float:
        announce(f"a gas of {cells} cells {' '.join(options)}")
        start = time.perf_counter()
        call(rig.rheon(1, "run", str(case), f"--out={rig.folder / 'gas.out'}", "--fresh", *options))
        return STEPS * math.prod(cells) / (time.perf_counter() - start) / 1e6

    whole, farmed = rate(), rate("--farm", f"--memory={memory}")
    return [
        ["farm", "MLUPS", "in memory", "share", "target"],
        [f"within {memory / 1e6:.0f} MB", *share(farmed, whole, FARM_SHARE)],
    ]
