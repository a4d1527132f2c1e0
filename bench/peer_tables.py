"""The cuts of event_files.py with numpy, polars and DuckDB, all after h5py's read: peer_tables.py FOLDER THREADS."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import h5py
import numpy as np
import polars as pl
import pyarrow as pa
from event_files import KEYS, LIMITS, SLICES, VERTICES

REPEATS = 3
type Columns = dict[str, Any]


def read(paths: list[Path]) -> list[Columns]:
    parts = []
    for path in paths:
        with h5py.File(path) as file:
            parts.append(
                [{name: data[:].ravel() for name, data in file[table].items()} for table in (SLICES, VERTICES)]
            )
    if len(parts) == 1:
        return parts[0]
    tables = zip(*parts, strict=True)
    return [{name: np.concatenate([part[name] for part in table]) for name in table[0]} for table in tables]


def with_numpy(slices: Columns, vertices: Columns) -> int:
    def packed(table: Columns) -> Any:
        run, subrun, evt = (table[key].astype("u8") for key in KEYS[:3])
        return run << 44 | subrun << 36 | evt << 12 | table["subevt"]

    inside = np.logical_and.reduce([slices[column] > limit for column, limit in LIMITS.items()])
    has_vertex = np.zeros(len(inside), bool)
    good = (vertices["vtxid"] == 0) & (vertices["npng3d"] > 0)
    has_vertex[np.searchsorted(packed(slices), packed(vertices)[good])] = True
    return int((inside & has_vertex).sum())


# Both hold that NaN is greater than any number.


def with_polars(slices: Columns, vertices: Columns) -> int:
    inside = [(pl.col(column) > limit) & pl.col(column).is_not_nan() for column, limit in LIMITS.items()]
    good = pl.LazyFrame(vertices).filter(pl.col("vtxid") == 0, pl.col("npng3d") > 0)
    return int(pl.LazyFrame(slices).filter(*inside).join(good, on=KEYS, how="semi").select(pl.len()).collect().item())


def with_duckdb(slices: Columns, vertices: Columns) -> int:
    database = duckdb.connect(config={"threads": int(sys.argv[2])})
    database.register("slices", pa.table(slices))
    database.register("vertices", pa.table(vertices))
    inside = " and ".join(f"{column} > {limit} and not isnan({column})" for column, limit in LIMITS.items())
    good = "from vertices where vtxid = 0 and npng3d > 0"
    query = f"select count(*) from slices semi join ({good}) using ({','.join(KEYS)}) where {inside}"
    return int(database.sql(query).fetchall()[0][0])


def best[R](work: Callable[[], R]) -> tuple[float, R]:
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def main() -> None:
    reading, tables = best(partial(read, sorted(Path(sys.argv[1]).glob("*.h5"))))
    peers = {"numpy": with_numpy, "polars": with_polars, "DuckDB": with_duckdb}
    timed = {name: best(partial(cut, *tables)) for name, cut in peers.items()}
    print(json.dumps({name: {"seconds": reading + cut, "selected": count} for name, (cut, count) in timed.items()}))


if __name__ == "__main__":
    main()
