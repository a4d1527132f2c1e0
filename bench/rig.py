"""Take the timings. Those that several tables need are taken once."""

import math
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import case_file
from bodies import Grid
from commands import call, launcher
from problem import Problem

TILE_STEPS = 12
FIRST_GUESS_MLUPS = {"cpu": 100, "gpu": 20_000}
NEAR_ENOUGH = 0.7


class Run(NamedTuple):
    mlups: float
    seconds_to_first_step: float


class Peer(NamedTuple):
    mlups: float
    note: str


def announce(what: str) -> None:
    print(f"timing {what}", file=sys.stderr)


def flags(problem: Problem) -> list[str]:
    """`rheon bench` and peer_lbmpy.py spell these alike."""
    return [f"--{key}={getattr(problem, key)}" for key in ("lattice", "collision", "precision", "geometry")]


def nearest_for_lbmpy(problem: Problem) -> Problem:
    """It takes no triangles and always stores populations. Its f16 kernel fails to generate, so f32 stands in."""
    return problem._replace(
        geometry="channel" if problem.geometry == "mesh" else problem.geometry,
        precision="f32" if problem.precision == "f16" else problem.precision,
        storage=None,
    )


@dataclass
class Rig:
    device: str
    size: int
    threads: int
    seconds: float
    with_peers: bool
    folder: Path
    benches: dict[tuple[Problem, int], float] = field(default_factory=dict)
    runs: dict[tuple[Problem, int], Run] = field(default_factory=dict)
    peers: dict[Problem, dict[str, float]] = field(default_factory=dict)

    @property
    def cube(self) -> Grid:
        return (self.size,) * 3

    def rheon(self, ranks: int, *arguments: str) -> list[str]:
        hardware = [f"--device={self.device}", f"--threads={self.threads // ranks}"]
        return [*launcher(ranks), "rheon", *arguments, "--json", *hardware]

    def lbmpy(self, problem: Problem) -> Peer | None:
        """Its best rate on the nearest problem that it can run, unless it is left out."""
        on_gpu = self.device == "gpu"
        if not self.with_peers or (on_gpu and problem.geometry != "box"):
            return None
        nearest = nearest_for_lbmpy(problem)
        if nearest not in self.peers:
            announce(f"lbmpy: {nearest}")
            script = str(Path(__file__).with_name("peer_lbmpy.py"))
            arguments = [*flags(nearest), f"--threads={self.threads}", "--grid", *map(str, nearest.grid)]
            self.peers[nearest] = call([sys.executable, script, *arguments, *["--target=CUDA"] * on_gpu])
        variant, mlups = max(self.peers[nearest].items(), key=lambda rate: rate[1])
        return Peer(mlups, variant if nearest.precision == problem.precision else f"{variant}, {nearest.precision}")

    def bench(self, problem: Problem, ranks: int = 1) -> float:
        if (problem, ranks) not in self.benches:
            announce(f"rheon bench: {problem}, ranks {ranks}")
            arguments = [*flags(problem), f"--size={self.size}", f"--duration={self.seconds * 1000:.0f}ms"]
            self.benches[problem, ranks] = call(self.rheon(ranks, "bench", *arguments))["rows"][0]["mlups"]
        return self.benches[problem, ranks]

    def run(self, problem: Problem, ranks: int = 1) -> Run:
        if (problem, ranks) not in self.runs:
            announce(f"rheon run: {problem}, ranks {ranks}")
            case = case_file.write(problem, self.folder)
            steps = self.steps_for(problem, FIRST_GUESS_MLUPS[self.device])
            run = self.run_case(case, steps, ranks)
            # A run that proves too short has at least shown how long the next must be.
            while steps < NEAR_ENOUGH * (wanted := self.steps_for(problem, run.mlups)):
                steps, run = wanted, self.run_case(case, wanted, ranks)
            self.runs[problem, ranks] = run
        return self.runs[problem, ranks]

    def steps_for(self, problem: Problem, mlups: float) -> int:
        return TILE_STEPS * max(1, round(self.seconds * mlups * 1e6 / math.prod(problem.grid) / TILE_STEPS))

    def run_case(self, case: Path, steps: int, ranks: int) -> Run:
        out = self.folder / "case.out"
        arguments = [str(case), f"--out={out}", "--fresh", "--log=info", f"--set=time.steps={steps}"]

        # The summary's own set-up time leaves out reading the case and its meshes. This line precedes the first step.
        start, ready = time.perf_counter(), []

        def watch(line: str) -> None:
            if " steps of " in line:
                ready.append(time.perf_counter() - start)

        summary = call(self.rheon(ranks, "run", *arguments), watch)
        return Run(summary["mlups"], ready[0])

    def both(self, problem: Problem, ranks: int = 1) -> dict[str, float]:
        """MLUPS by each of the two commands."""
        return {"run": self.run(problem, ranks).mlups, "bench": self.bench(problem, ranks)}
