"""The cost of output: writing and reading, the solver's wait, and memory over many frames.

The large output is that of TNL-LBM's ADIOS2 paper: density, velocity and walls on 512 x 128 x 128 cells. Files go to
the temporary folder (TMPDIR), and no method waits for the disk.
"""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import adios2
from commands import launcher

GRID = [512, 128, 128]
SMALL_GRID = [32, 16, 16]
RANKS = [1, 4]
FRAMES = 4
STEPS_BETWEEN_FRAMES = 20
MOST_TIMES_PLAIN = 1.25
MOST_MEMORY_GROWTH = 1.05

CASE = """
[domain]
size = {grid}
cells = {grid}

[flow]
viscosity = 0.1
density = 1
lattice = "D3Q19"
collision = "srt"

[initial]
velocity = ["sin(y / 10)", 0, 0]

[boundary]
x = "periodic"
y = "wall"
z = "wall"

[time]
steps = {steps}

[[output]]
name = "volume"
fields = ["density", "velocity"]
every_steps = {every}
"""


def build_timer() -> str:
    """The path of `io/examples/throughput.rs`, built."""
    command = "cargo build --release -p rheon-io --features adios2,mpi --example throughput --message-format json"
    lines = subprocess.run(command.split(), check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return next(str(path) for line in lines if (path := json.loads(line).get("executable")))


def time_writers(timer: str, ranks: int, folder: Path) -> dict[str, float]:
    command = [*launcher(ranks), timer, str(folder), *map(str, GRID)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return {name: float(seconds) for name, seconds in map(str.split, lines)}


def solve(grid: list[int], frames: int, every: int, ranks: int, folder: Path) -> list[str]:
    """The command for a run that leaves its results in `folder`/out."""
    case = folder / "case.toml"
    case.write_text(CASE.format(grid=grid, steps=(frames - 1) * every, every=every))
    threads = max(1, len(os.sched_getaffinity(0)) // ranks)
    return [*launcher(ranks), "rheon", "run", str(case), "--out", str(folder / "out"), "--threads", str(threads)]


def time_python_reader(path: Path) -> float:
    start = time.perf_counter()
    with adios2.Stream(str(path), "r") as stream:
        for _ in stream.steps():
            for name in stream.available_variables():
                stream.read(name)
    return (time.perf_counter() - start) / FRAMES


def time_frames(timer: str, ranks: int) -> dict[str, float]:
    """Seconds for each frame of the large output, by activity."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds = time_writers(timer, ranks, folder)
        subprocess.run(solve(GRID, FRAMES, STEPS_BETWEEN_FRAMES, ranks, folder), check=True, capture_output=True)
        phases = json.loads((folder / "out/summary.json").read_text())["seconds"]
        seconds |= {phase: phases[phase] / FRAMES for phase in ("snapshot", "waiting_for_writer")}
        return seconds | {"read_python": time_python_reader(folder / "out/volume.bp")}


def peak_megabytes(frames: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        command = solve(SMALL_GRID, frames, 1, 1, Path(name))
        # A child's own count would start from the memory of this process, from which it is forked.
        peak = 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                peak = next((int(line.split()[1]) for line in lines if line.startswith("VmHWM:")), peak)
                time.sleep(0.002)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return peak * 1024 / 1e6


def verdict(ratio: float, most: float) -> str:
    return f"at most {most}x: {'met' if ratio <= most else 'missed'}"


def measure() -> list[list[str]]:
    """Table rows, the header first."""
    timer = build_timer()
    runs = [time_frames(timer, ranks) for ranks in RANKS]

    def row(label: str, activity: str) -> list[str]:
        return [label, *(f"{1000 * run[activity]:.0f} ms" for run in runs), ""]

    ratios = [run["write_bp5"] / run["write_plain"] for run in runs]
    few, many = peak_megabytes(100), peak_megabytes(1000)
    blanks = [""] * (len(RANKS) - 1)
    return [
        [f"Each frame of {' x '.join(map(str, GRID))}", *(f"{n} rank{'s' * (n > 1)}" for n in RANKS), "Target"],
        row("Plain write", "write_plain"),
        row("BP5 write", "write_bp5"),
        ["BP5 / plain", *(f"{ratio:.2f}x" for ratio in ratios), verdict(max(ratios), MOST_TIMES_PLAIN)],
        row("VTK write", "write_vtk"),
        row("BP5 read, on one process, as f64", "read_bp5"),
        row("VTK read, on one process, as f64", "read_vtk"),
        row("BP5 read, by ADIOS2's Python module", "read_python"),
        row("Solver held for the snapshot", "snapshot"),
        row("Solver waiting for the writer, at the end too", "waiting_for_writer"),
        ["Peak memory after 100 small frames", f"{few:.1f} MB", *blanks, ""],
        ["Peak memory after 1,000", f"{many:.1f} MB", *blanks, verdict(many / few, MOST_MEMORY_GROWTH)],
    ]


if __name__ == "__main__":
    for cells in measure():
        print(" | ".join(cells))
