"""Measure Rheon on the CPU beside lbmpy, one thing at a time, and print Markdown tables.

Rates drift from run to run, so trust the ratios, and use an idle machine. The targets are for the default size and
threads. A missed one is reported, and is no error.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import output

type Table = list[list[str]]
"""Rows of cells, the header first."""


class Method(NamedTuple):
    lattice: str
    collision: str

    def __str__(self) -> str:
        return f"{self.lattice} {self.collision}"


class Run(NamedTuple):
    mlups: float
    seconds_to_first_step: float


LEAD_OVER_LBMPY = {Method("D3Q19", "srt"): 2.0, Method("D3Q27", "cumulant"): 1.3}
METHODS = list(LEAD_OVER_LBMPY)
CHANNEL_SHARE = 0.8
MESH_SHARE = 0.75
MESH_SET_UP_SECONDS = 5

TILE_STEPS = 12
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}

# These are the cases of `rheon bench`. Cells are 1 m across.
FLUID = """
domain = {{ size = [{size}, {size}, {size}], cell_size = 1 }}
time = {{ steps = {steps} }}
[flow]
viscosity = 0.5
density = 1
reference_velocity = 1
lattice = "{method.lattice}"
collision = "{method.collision}"
precision = "f32"
"""
BOX = """
[initial]
velocity = ["0.5 * sin(2 * pi * y / {size})", 0, 0]
[boundary]
x = "periodic"
y = "periodic"
z = "periodic"
"""
CHANNEL = """
[initial]
velocity = [0.5, 0, 0]
[boundary]
x_min = {{ type = "inlet", velocity = [0.5, 0, 0] }}
x_max = "outlet"
y = "wall"
z = "wall"
[[body]]
"""
GEOMETRIES = {
    "box": BOX,
    "channel": CHANNEL + "sphere = {{ center = {centre}, radius = {radius} }}",
    "mesh": CHANNEL + 'mesh = {{ file = "sphere.stl", unit = "m" }}',
}


def call(command: list[str], watch: Callable[[str], None] = lambda _: None) -> Any:
    """The JSON that a command prints. `watch` gets each line of its log as it comes."""
    log = []
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(command, stdout=printed, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr or ():
                watch(line)
                log.append(line)
        if process.returncode != 0:
            sys.exit(f"{''.join(log)}`{shlex.join(command)}` failed with status {process.returncode}")
        printed.seek(0)
        return json.load(printed)


def announce(what: str) -> None:
    print(f"timing {what}", file=sys.stderr)


def write_sphere(path: Path, centre: list[float], radius: float) -> None:
    """A closed binary STL of a million triangles: 1,000 meridians cross 500 parallels."""
    polar, azimuth = np.meshgrid(np.linspace(0, np.pi, 502), np.arange(1000) * 2 * np.pi / 1000, indexing="ij")
    ring = np.sin(polar)
    ring[-1] = 0  # sin(pi) is not quite that
    west = np.array(centre) + radius * np.stack([ring * np.cos(azimuth), ring * np.sin(azimuth), np.cos(polar)], -1)
    east = np.roll(west, -1, axis=1)
    northward = np.stack([west[:-2], west[1:-1], east[1:-1]], axis=2)
    southward = np.stack([east[2:], east[1:-1], west[1:-1]], axis=2)
    corners = np.concatenate([northward, southward]).reshape(-1, 3, 3)
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["corners"] = corners
    path.write_bytes(bytes(80) + len(facets).to_bytes(4, "little") + facets.tobytes())


@dataclass
class Rig:
    """Takes the timings. Those that several sections need are taken once."""

    size: int
    threads: int
    seconds: float
    folder: Path
    benches: dict[tuple[Method, str, int], float] = field(default_factory=dict)
    runs: dict[tuple[Method, str, int], Run] = field(default_factory=dict)

    @property
    def sphere(self) -> dict[str, Any]:
        return {"centre": [share * self.size for share in (0.3, 0.5, 0.5)], "radius": self.size / 8}

    def rheon(self, ranks: int, *arguments: str) -> list[str]:
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, "rheon", *arguments, "--json", "--device=cpu", f"--threads={self.threads // ranks}"]

    def problem(self, method: Method) -> list[str]:
        return [f"--lattice={method.lattice}", f"--collision={method.collision}", f"--size={self.size}"]

    def lbmpy(self, method: Method) -> tuple[str, float]:
        """Its best streaming pattern, and the MLUPS of that."""
        announce(f"lbmpy: {method}")
        script = str(Path(__file__).with_name("peer_lbmpy.py"))
        rates: dict[str, float] = call([sys.executable, script, *self.problem(method), f"--threads={self.threads}"])
        return max(rates.items(), key=lambda rate: rate[1])

    def bench(self, method: Method, geometry: str, ranks: int = 1) -> float:
        key = (method, geometry, ranks)
        if key not in self.benches:
            announce(f"rheon bench: {method}, {geometry}, ranks {ranks}")
            arguments = [*self.problem(method), f"--geometry={geometry}", f"--duration={self.seconds * 1000:.0f}ms"]
            self.benches[key] = call(self.rheon(ranks, "bench", *arguments))["rows"][0]["mlups"]
        return self.benches[key]

    def run(self, method: Method, geometry: str, ranks: int = 1) -> Run:
        key = (method, geometry, ranks)
        if key not in self.runs:
            tiles = self.seconds * self.bench(method, "box") * 1e6 / self.size**3 / TILE_STEPS
            values = {"size": self.size, "steps": TILE_STEPS * max(1, round(tiles)), "method": method, **self.sphere}
            announce(f"rheon run: {method}, {geometry}, ranks {ranks}")
            self.runs[key] = self.run_case((FLUID + GEOMETRIES[geometry]).format(**values), ranks)
        return self.runs[key]

    def run_case(self, text: str, ranks: int) -> Run:
        case = self.folder / "case.toml"
        case.write_text(text)
        # A checkpoint at the end would only write gigabytes that nobody reads.
        arguments = [
            str(case),
            f"--out={self.folder / 'case.out'}",
            "--fresh",
            "--log=info",
            "--set=checkpoint.every=never",
        ]

        # The summary's own set-up time leaves out reading the case and its meshes. This line precedes the first step.
        start, ready = time.perf_counter(), []

        def watch(line: str) -> None:
            if " steps of " in line:
                ready.append(time.perf_counter() - start)

        summary = call(self.rheon(ranks, "run", *arguments), watch)
        return Run(summary["mlups"], ready[0])

    def both(self, method: Method, geometry: str, ranks: int = 1) -> dict[str, float]:
        """MLUPS by each of the two commands."""
        return {"run": self.run(method, geometry, ranks).mlups, "bench": self.bench(method, geometry, ranks)}


def verdict(target: str, met: bool) -> str:
    return f"{target}, {'met' if met else 'MISSED'}"


def periodic(rig: Rig) -> Table:
    table = [["periodic box", "command", "MLUPS", "lbmpy's MLUPS", "ratio", "target"]]
    for method, lead in LEAD_OVER_LBMPY.items():
        pattern, peer = rig.lbmpy(method)
        for command, mlups in rig.both(method, "box").items():
            figures = [f"{mlups:.0f}", f"{peer:.0f} ({pattern})", f"{mlups / peer:.2f}x"]
            table.append([str(method), command, *figures, verdict(f"{lead:g}x", mlups >= lead * peer)])
    return table


def share(mlups: float, whole: float) -> list[str]:
    return [f"{mlups:.0f}", f"{whole:.0f}", f"{mlups / whole:.0%}"]


def channel(rig: Rig) -> Table:
    table = [["channel with a sphere", "command", "MLUPS", "periodic MLUPS", "share", "target"]]
    for method in METHODS:
        box = rig.both(method, "box")
        for command, mlups in rig.both(method, "channel").items():
            target = verdict(f"{CHANNEL_SHARE:.0%}", mlups >= CHANNEL_SHARE * box[command])
            table.append([str(method), command, *share(mlups, box[command]), target])
    return table


def mesh(rig: Rig) -> Table:
    write_sphere(rig.folder / "sphere.stl", **rig.sphere)
    table = [["a million triangles", "MLUPS", "periodic MLUPS", "share", "target", "to the first step", "target"]]
    for method in METHODS:
        box, (mlups, set_up) = rig.run(method, "box").mlups, rig.run(method, "mesh")
        fast = verdict(f"{MESH_SHARE:.0%}", mlups >= MESH_SHARE * box)
        prompt = verdict(f"{MESH_SET_UP_SECONDS} s", set_up < MESH_SET_UP_SECONDS)
        table.append([str(method), *share(mlups, box), fast, f"{set_up:.1f} s", prompt])
    return table


def ranks(rig: Rig) -> Table:
    table = [[f"{rig.threads} ranks of one thread", "command", "MLUPS", "one rank's MLUPS", "share"]]
    for method in METHODS:
        threaded = rig.both(method, "box")
        for command, mlups in rig.both(method, "box", ranks=rig.threads).items():
            table.append([str(method), command, *share(mlups, threaded[command])])
    return table


SECTIONS: dict[str, Callable[[Rig], Table]] = {
    "periodic": periodic,
    "channel": channel,
    "mesh": mesh,
    "ranks": ranks,
    "output": lambda _: output.measure(),
}


def markdown(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    rows = [table[0], ["-" * width for width in widths], *table[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--size", type=int, default=256, help="cells along each edge (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=2, help="(default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=4, help="of stepping for each rate (default: %(default)s)")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")
    options = parser.parse_args()
    options.sections = options.sections or list(SECTIONS)
    for name in options.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    if min(options.size, options.threads, options.seconds) <= 0:
        parser.error("--size, --threads and --seconds must be positive")
    if not shutil.which("rheon"):
        parser.error("rheon is not on PATH; `./x bench` builds it and puts it there")
    if "periodic" in options.sections and not shutil.which("g++"):
        parser.error("lbmpy needs g++; install it, or leave out the section periodic")
    return options


def main() -> None:
    options = parse_arguments()
    cpu = call(["rheon", "info", "--json"])["cpu"]
    os.environ.update(MPI_SETTINGS)
    tables = {}
    if not options.json:
        print(f"{cpu}, {options.threads} threads, {options.size}^3 cells, f32")
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(options.size, options.threads, options.seconds, Path(folder))
        for name in options.sections:
            tables[name] = SECTIONS[name](rig)
            if not options.json:
                print("\n" + markdown(tables[name]), flush=True)
    if options.json:
        print(json.dumps({"cpu": cpu, "threads": rig.threads, "size": rig.size, "sections": tables}, indent=2))


if __name__ == "__main__":
    main()
