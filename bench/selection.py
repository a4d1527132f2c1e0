"""`rheon select` beside h5py with numpy, polars and DuckDB. Rheon's time is the whole command's."""

import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import event_files
from commands import call, cost
from rig import Rig, announce
from tables import Table

REPEATS = 3


class Input(NamedTuple):
    title: str
    files: int
    slices: int
    chunk_rows: int = event_files.CHUNK_ROWS


INPUTS = [
    Input("4M rows", 1, 4_000_000),
    Input("40M rows", 1, 40_000_000),
    Input("4M rows in chunks of 128", 1, 4_000_000, 128),
    Input("2,000 files of 2,000 rows", 2000, 2000),
]


def best_seconds(command: list[str]) -> float:
    return min(cost(command).seconds for _ in range(REPEATS))


def measure(rig: Rig) -> Table:
    table = [["input", "Rheon, s", "fastest peer, s", "ratio", "peak MB", "with --out, s", "concat, s"]]
    folder, script = rig.folder / "events", Path(__file__).with_name("peer_tables.py")
    for title, files, slices, chunk_rows in INPUTS:
        announce(f"selection: {title}")
        folder.mkdir()
        for number in range(files):
            event_files.write(folder / f"{number:04}.h5", range(number * slices, (number + 1) * slices), chunk_rows)
        shared = [str(folder), f"--threads={rig.threads}", "--json"]
        keys = [",".join(event_files.KEYS[:count]) for count in (4, 3)]
        select = ["rheon", "select", *shared, f"--table={event_files.SLICES}", f"--keys={keys[0]}"]
        select.append(f"--where={event_files.CUT}")
        seconds, selected = best_seconds(select), call(select)["selected"]
        peers = call(
            ["env", f"POLARS_MAX_THREADS={rig.threads}", sys.executable, str(script), str(folder), str(rig.threads)]
        )
        if any(peer["selected"] != selected for peer in peers.values()):
            sys.exit(f"{title}: Rheon selects {selected}, and the peers {peers}")
        theirs, name = min((peer["seconds"], name) for name, peer in peers.items())
        writing = best_seconds([*select, f"--out={rig.folder / 'selected.h5'}"])
        joining = best_seconds(
            ["rheon", "select", "concat", *shared, f"--keys={keys[1]}", f"--out={rig.folder / 'all.h5'}"]
        )
        ratio, memory = f"{theirs / seconds:.1f}x", f"{cost(select).megabytes:.0f}"
        table.append(
            [title, f"{seconds:.3f}", f"{theirs:.2f} ({name})", ratio, memory, f"{writing:.2f}", f"{joining:.2f}"]
        )
        shutil.rmtree(folder)
    return table
