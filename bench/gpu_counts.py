"""Count what an update of the default method costs a GPU, and print a Markdown table. These are not timings.

Run it under cudasim, which counts distinct sectors of memory. Instructions are those of the SASS for sm_90.
It takes about ten minutes.
"""

import argparse
import json
import math
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import case_file
from commands import call
from features import FEATURES
from problem import Problem
from tables import markdown

SECTOR_BYTES = 32
WARP = 32
STEP_KERNELS = ("emit", "capture", "outflow", "drive", "reflect", "march", "mend", "listen", "put")
type Launch = dict[str, Any]


def only_step(launches: list[Launch]) -> list[Launch]:
    """The launches between the samples at the start and at the end of a run of one step."""
    first_sample = next(number for number, launch in enumerate(launches) if launch["kernel"].startswith("inspect"))
    return [launch for launch in launches[first_sample:] if launch["kernel"].startswith(STEP_KERNELS)]


def sass_lengths(ptx: str, kernel: str, folder: Path) -> tuple[int, int]:
    """The instructions before the longest loop, and in it."""
    (folder / "flow.ptx").write_text(ptx)
    subprocess.run(["ptxas", "-arch=sm_90", f"--entry={kernel}", "flow.ptx", "-o", "one.cubin"], cwd=folder, check=True)
    listing = subprocess.check_output(["cuobjdump", "-sass", "one.cubin"], cwd=folder, text=True)
    lines = [(int(at, 16) // 16, text) for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/\s+([^;]+);", listing)]
    jumps = [(int(to[1], 16) // 16, at) for at, text in lines if (to := re.search(r"BRA.* 0x([0-9a-f]+)", text))]
    start, end = max(jumps, key=lambda jump: jump[1] - jump[0])
    # A reciprocal branches past a call that only a density near 0 or infinity would take.
    calls = [at for at, text in lines[start:end] if "CALL" in text]
    skipped = sum(min(to - at - 1 for to, at in jumps if at < place < to) for place in calls)
    return start, end + 1 - start - skipped


def instructions(step: list[Launch], size: int, ptx: str, folder: Path) -> float:
    """Over all threads. A march's warps each take two rows, through their planes and two more."""
    marches = [launch for launch in step if launch["kernel"].startswith("march")]
    before, loop = sass_lengths(ptx, marches[0]["kernel"], folder)
    tiles = [math.ceil(size / (edge - 2)) for edge in (WARP, 2 * marches[0]["block"][1])]
    threads, count = WARP * tiles[0] * (size // 2 + tiles[1]), sum(launch["grid"][1] for launch in marches)
    # The lists' kernels branch, so the PTX that they ran stands in.
    lists = sum(launch["instructions"] for launch in step if launch not in marches)
    return float(threads * (before * count + loop * (size + 2 * count)) + lists)


def count(problem: Problem, tile: str | None, ptx: str) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder, cells = Path(name), math.prod(problem.grid)
        case = [str(case_file.write(problem, folder)), "--set=time.steps=1", "--json"]
        run = ["rheon", "run", *case, "--device=gpu", f"--out={folder}/out", *([f"--gpu-tile={tile}"] if tile else [])]
        call(["env", f"CUDASIM_STATS={folder}/launches", *run])
        step = only_step([json.loads(line) for line in (folder / "launches").read_text().splitlines()])
        marches = [launch for launch in step if launch["kernel"].startswith("march")]
        shape = f"{2 * marches[0]['block'][1]} x {math.ceil(problem.grid[2] / sum(m['grid'][1] for m in marches))}"
        sectors = sum(launch["distinct_sectors_read"] + launch["distinct_sectors_written"] for launch in step)
        memory = call(["env", "-C", name, "rheon", "check", *case])["gpu_memory_bytes"]
        figures = SECTOR_BYTES * sectors, instructions(step, problem.grid[0], ptx, folder), memory
        return [problem.geometry, problem.precision, shape, *(f"{figure / cells:.1f}" for figure in figures)]


def count_feature(problem: Problem) -> list[str]:
    """Over 16 steps less the first 8, so that work which is done once counts for nothing."""

    def totals(steps: int) -> list[int]:
        with tempfile.TemporaryDirectory() as name:
            case = [str(case_file.write(problem, Path(name))), f"--set=time.steps={steps}", "--json", "--device=gpu"]
            call(["env", f"CUDASIM_STATS={name}/launches", "rheon", "run", *case, f"--out={name}/out"])
            launches = [json.loads(line) for line in Path(name, "launches").read_text().splitlines()]
        sectors = sum(launch["distinct_sectors_read"] + launch["distinct_sectors_written"] for launch in launches)
        return [SECTOR_BYTES * sectors, sum(launch["instructions"] for launch in launches)]

    updates = 8 * math.prod(problem.grid)
    figures = [f"{(more - less) / updates:.0f}" for less, more in zip(totals(8), totals(16), strict=True)]
    return [problem.feature or "none", problem.geometry, *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256, help="cells along each edge, an even number")
    parser.add_argument("--tile", help="as for `rheon run --gpu-tile`; by default a run's own choice")
    parser.add_argument("--features", action="store_true", help="count each feature instead, in the PTX's instructions")
    options = parser.parse_args()
    if "cudasim" not in os.environ.get("LD_LIBRARY_PATH", ""):
        parser.error("run this under cudasim")
    grid = (options.size,) * 3
    if options.features:
        added = [(None, "box"), (None, "channel"), *FEATURES.items()]
        with ThreadPoolExecutor(2) as pool:
            rows = pool.map(count_feature, [Problem(grid, geometry=shape, feature=name) for name, shape in added])
            return print(markdown([["feature", "geometry", "bytes moved", "instructions"], *rows]))
    built = Path(os.environ.get("CARGO_TARGET_DIR", "target")).glob("release/build/rheon-kernels-*/out/flow.ptx")
    ptx = max(built, key=lambda path: path.stat().st_mtime).read_text()
    problems = [
        Problem(grid, precision=bits, geometry=shape) for bits in ("f32", "f16") for shape in ("box", "channel")
    ]
    with ThreadPoolExecutor(2) as pool:
        rows = pool.map(lambda problem: count(problem, options.tile, ptx), problems)
        print(markdown([["geometry", "precision", "tile", "bytes moved", "instructions", "bytes of memory"], *rows]))


if __name__ == "__main__":
    main()
