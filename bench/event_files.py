"""Synthetic files in NOvA's layout, and the two cuts of Paterno, Kowalkowski and Sehrish's listing."""

from pathlib import Path

import h5py
import numpy as np

KEYS = ["run", "subrun", "evt", "subevt"]
SLICES, VERTICES = "rec.sel.nuecosrej", "rec.vtx.elastic"
WALLS = {"top": 63, "bottom": 12, "east": 12, "west": 12, "front": 18, "back": 18}
LIMITS = {f"distallpng{wall}": limit for wall, limit in WALLS.items()}
CONTAINED = " and ".join(f"{column} > {limit}" for column, limit in LIMITS.items())
CUT = f"{CONTAINED} and any({VERTICES}.vtxid = 0 and {VERTICES}.npng3d > 0)"
CHUNK_ROWS = 262_144


def write(path: Path, slices: range, chunk_rows: int = CHUNK_ROWS) -> None:
    """20 slices a spill, one in 20 distances NaN, and 1.2 vertices a slice, under gzip."""
    random, number = np.random.default_rng(1 + slices.start), np.arange(slices.start, slices.stop)
    spill = number // 20
    parts = [16000 + spill // 64000, spill // 1000 % 64, spill % 1000, number % 20]
    keys = {key: part.astype("u2" if key == "subevt" else "u4") for key, part in zip(KEYS, parts, strict=True)}
    regular = dict(keys)
    for column in LIMITS:
        is_nan = random.random(len(number)) < 0.05
        regular[column] = np.where(is_nan, np.nan, random.uniform(-20, 500, len(number))).astype("f4")
    parent = np.repeat(np.arange(len(number)), random.poisson(1.2, len(number)))
    irregular = {key: part[parent] for key, part in keys.items()}
    irregular["vtxid"] = (np.arange(len(parent)) - np.searchsorted(parent, parent)).astype("u4")
    irregular["npng3d"] = random.poisson(1.0, len(parent)).astype("u4")
    with h5py.File(path, "w") as file:
        for table, columns in [(SLICES, regular), (VERTICES, irregular)]:
            for name, values in columns.items():
                chunks = (min(chunk_rows, len(values)), 1)
                file.create_dataset(f"{table}/{name}", data=values[:, None], chunks=chunks, compression=6)
