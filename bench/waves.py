"""Seismic shots beside Devito, and electromagnetic fields beside emg3d."""

import math
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from commands import call
from rig import Rig, announce
from tables import Table
from targets import verdict

SHOT = """
domain = {{ size = [{length}, {length}, {length}], cell_size = 10 }}
wave = {{ physics = "acoustic", vp = "1500 + 1500 * z / {length}" }}
boundary = {{ x = {face}, y = {face}, z = {face} }}
time = {{ steps = {steps}, sample_interval = 0.002 }}
source = [{{ at = [{middle}, {middle}, {middle}], ricker = 15 }}]
receiver = [{{ from = [0, 0, 0], to = [{length}, {length}, {length}], count = 2 }}]
"""
ELASTIC = ["wave.physics=elastic", "wave.vp='2500 + z / 5'", "wave.vs=1500", "wave.density=2000"]
SEA = """
domain = {{ origin = [-1000, -3000, 0], size = [12000, 6000, 2500], cell_size = {cell} }}
boundary.z_min = "free"
source = [{{ at = [0, 0, 950] }}]
receiver = [{{ from = [2000, 0, 1000], to = [10000, 0, 1000], count = 17 }}]
[wave]
physics = "electromagnetic"
frequency = 0.25
resistivity = "if(z < 1000, 0.3, if((z > 2000) * (z < 2100) * {reservoir}, 100, 1))"
"""
BLOCK = "(abs(x - 4000) < 3000) * (abs(y) < 2000)"
REPEATS = 3
LEAD = 2


def peer(rig: Rig, name: str, *arguments: str) -> Any:
    script = Path(__file__).with_name(f"peer_{name}.py")
    return call(["env", f"OMP_NUM_THREADS={rig.threads}", sys.executable, str(script), *arguments])


def run(rig: Rig, case: str, *options: str) -> tuple[Any, float]:
    """The summary, and the whole command's seconds."""
    path = rig.folder / "wave.toml"
    path.write_text(case)
    start = time.perf_counter()
    summary = call(["rheon", "run", str(path), f"--out={rig.folder / 'wave.out'}", "--fresh", "--json", *options])
    return summary, time.perf_counter() - start


def shots(rig: Rig, size: int, layer: tuple[str, int], steps: int, settings: list[str], repeats: int = REPEATS) -> Any:
    """The summary of the quickest run on a grid of that size, layers included."""
    length = 10 * (size - 2 * layer[1])
    face = f'{{ type = "{layer[0]}", cells = {layer[1]} }}'
    case = SHOT.format(length=length, middle=length / 2, face=face, steps=steps)
    options = [f"--device={rig.device}", f"--threads={rig.threads}", *(f"--set={setting}" for setting in settings)]
    return min((run(rig, case, *options)[0] for _ in range(repeats)), key=lambda it: it["seconds"]["stepping"])


def seismic(rig: Rig) -> Table:
    """Rates leave out set-up, on both sides. A gradient takes each step twice, and counts it once."""
    table = [["seismic", "grid", "Gpoints/s", "Devito's", "ratio", "target"]]
    sponge, smaller = ("sponge", 20), 16 * math.ceil(rig.size * 3 / 64)

    def add(title: str, size: int, rate: float, *job: str, steps: int = 40) -> None:
        row = [title, f"{size}^3", f"{rate:.3f}", "", "", ""]
        if job and rig.with_peers and rig.device == "cpu":
            announce(f"Devito: {title}")
            theirs = size**3 * steps / peer(rig, "devito", *job, f"--size={size}", f"--steps={steps}")["seconds"] / 1e9
            row[3:] = f"{theirs:.3f}", f"{rate / theirs:.2f}x", verdict(f"{LEAD}x", rate >= LEAD * theirs)
        table.append(row)

    announce("seismic shots")
    add("acoustic, sponge", rig.size, shots(rig, rig.size, sponge, 60, [])["mlups"] / 1e3, "acoustic")
    add("acoustic, CPML", rig.size, shots(rig, rig.size, ("absorbing", 16), 60, [])["mlups"] / 1e3)
    add("elastic, sponge", smaller, shots(rig, smaller, sponge, 4, ELASTIC)["mlups"] / 1e3, "elastic", steps=16)
    shots(rig, smaller, sponge, 200, ["wave.vp=3000"], repeats=1)
    shutil.copy(rig.folder / "wave.out/shots.sgy", rig.folder / "observed.sgy")
    image = shots(rig, smaller, sponge, 200, ["wave.task=migrate", "wave.observed=observed.sgy"])
    rate, stride = smaller**3 * image["steps"] / image["seconds"]["stepping"] / 1e9, f"--stride={image['stride']}"
    add("a gradient, sponge", smaller, rate, "gradient", stride, "--repeats=2", steps=image["steps"])
    return table


def electromagnetic(rig: Rig) -> Table:
    """On one thread, as emg3d has no more. Errors are of Ex, against Rheon's with cells of 25 m."""
    table = [["electromagnetic", "seconds", "error", "emg3d's seconds", "its error", "ratio"]]

    def solve(reservoir: str, cell: int) -> tuple[Any, float]:
        seconds = run(rig, SEA.format(cell=cell, reservoir=reservoir), "--threads=1", "--device=cpu")[1]
        rows = np.genfromtxt(rig.folder / "wave.out/fields.csv", delimiter=",", names=True)
        return rows["ex_real"] + 1j * rows["ex_imag"], seconds

    for title, reservoir, options in [("layers", "1", []), ("a reservoir of 6 x 4 km", BLOCK, ["--block"])]:
        announce(f"a dipole over {title}")
        (field, seconds), finest = solve(reservoir, 50), solve(reservoir, 25)[0]
        row = [title, f"{seconds:.1f}", f"{np.abs(field / finest - 1).max():.1%}", "", "", ""]
        if rig.with_peers:
            theirs = peer(rig, "emg3d", *options)
            error = np.abs(np.array(theirs["ex"]) @ [1, 1j] / finest - 1).max()
            row[3:] = f"{theirs['seconds']:.1f}", f"{error:.1%}", f"{theirs['seconds'] / seconds:.0f}x"
        table.append(row)
    return table
