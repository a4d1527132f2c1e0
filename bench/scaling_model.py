"""Print a MODEL of the default method on many GPUs. Only the splits and the sizes of the messages are Rheon's own."""

import math
import tempfile
from pathlib import Path

import case_file
from commands import call
from problem import Problem
from tables import markdown

UPDATES_PER_SECOND = 30e9
BYTES_PER_SECOND = 50e9
SECONDS_PER_EXCHANGE = 20e-6
# The tests hold `rheon bench`'s count of the bytes sent to this, for each ghost cell.
GHOST_BYTES = 40
SLABS = 5
GRIDS = {8: (2, 2, 2), 64: (4, 4, 4), 512: (8, 8, 8), 1024: (8, 8, 16)}


def messages(block: list[int], split: list[bool]) -> list[float]:
    """The bytes of each slab's exchange, and then of the face that a step ends at."""
    x, y, _ = (cells + 2 * is_split for cells, is_split in zip(block, split, strict=True))
    face, sides = GHOST_BYTES * x * y * split[2], GHOST_BYTES * (x * y - block[0] * block[1]) * block[2] / SLABS
    return [face + sides, *[sides] * (SLABS - 1), face]


def step_seconds(slab_seconds: float, sizes: list[float]) -> float:
    """A slab is launched before the exchange of the slab before it, and after all earlier ones."""
    stepped = traded = launched = 0.0
    for number, size in enumerate(sizes):
        stepped = max(stepped, launched) + (slab_seconds if number < SLABS else 0)
        launched, traded = traded, max(stepped, traded) + SECONDS_PER_EXCHANGE + size / BYTES_PER_SECOND
    return traded


def predict(grid: tuple[int, ...], gpus: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        case = str(case_file.write(Problem(grid), Path(folder)))
        parts = call(["rheon", "check", case, "--set=time.steps=1", f"--ranks={gpus}", "--json"])["gpu_blocks"]
    block = [math.ceil(cells / count) for cells, count in zip(grid, parts, strict=True)]
    sizes, alone = messages(block, [count > 1 for count in parts]), math.prod(block) / UPDATES_PER_SECOND
    return f"{sum(sizes) / 1e6:.0f} MB, {alone / step_seconds(alone / SLABS, sizes):.0%}"


def main() -> None:
    table = [["GPUs", "256^3 each", "512^3 each", "1024^3 each", "2048^3 in all"]]
    for gpus, copies in GRIDS.items():
        grids = [*(tuple(edge * count for count in copies) for edge in (256, 512, 1024)), (2048,) * 3]
        table.append([f"{gpus:,}", *(predict(grid, gpus) for grid in grids)])
    print(markdown(table))


if __name__ == "__main__":
    main()
