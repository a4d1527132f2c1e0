"""Prints the range of each array in each frame of an output: `python read.py CASE.out/NAME.bp`, or `NAME.sst`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import adios2
from numpy.typing import NDArray


def frames(path: Path) -> Iterator[tuple[float, dict[str, NDArray[Any]]]]:
    """Each frame's time, and its arrays, which are indexed [z, y, x].

    Point (i, j, k) lies at the attribute `origin` + (i, j, k) * the attribute `spacing`.
    """
    is_stream = path.suffix == ".sst"
    adios = adios2.Adios()
    io = adios.declare_io("reader")
    io.set_engine("SST" if is_stream else "BP5")
    # ADIOS2 adds the ending to a stream's name.
    with adios2.Stream(io, str(path.with_suffix("") if is_stream else path), "r") as stream:
        for _ in stream.steps():
            names = [name for name in stream.available_variables() if name not in ("time", "step")]
            yield float(stream.read("time")), {name: stream.read(name) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    path = parser.parse_args().path
    if path.suffix != ".sst" and not (path / "md.idx").exists():
        parser.error(f"{path} is neither a BP5 output nor a stream")
    for time, arrays in frames(path):
        ranges = (f"{name} {values.min():.4g} to {values.max():.4g}" for name, values in arrays.items())
        print(f"t = {time:g} s:", ", ".join(ranges), flush=True)


if __name__ == "__main__":
    main()
