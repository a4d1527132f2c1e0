"""Runs the binary and reads its results."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import adios2
import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent

type Array = NDArray[Any]


class RunFailed(Exception):
    """A run gave nothing to compare."""


@dataclass(frozen=True)
class Frame:
    """An output's last state, in its fluid cells."""

    time: float
    x: Array
    y: Array
    z: Array
    fields: dict[str, Array]

    def vector(self, name: str) -> Array:
        """With a row for each cell."""
        return np.stack([self.fields[f"{name}_{axis}"] for axis in "xyz" if f"{name}_{axis}" in self.fields], axis=1)

    def error(self, name: str, exact: Array) -> float:
        """Relative, in the 2-norm."""
        return float(np.linalg.norm(self.fields[name] - exact) / np.linalg.norm(exact))


class Run:
    """A folder of results."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary: dict[str, Any] = json.loads((folder / "summary.json").read_text())
        self.case: dict[str, Any] = self.summary["case"]
        self.cell_size: float = self.case["domain"]["cell_size"]

    @property
    def grid(self) -> str:
        return " x ".join(str(cells) for cells in self.summary["grid"][: len(self.case["domain"]["size"])])

    @property
    def tau(self) -> float:
        return float(0.5 + 3 * self.case["flow"]["viscosity"] * self.summary["dt"] / self.cell_size**2)

    def table(self, name: str) -> Array:
        """A CSV file, as records."""
        return np.genfromtxt(self.folder / f"{name}.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")

    def probe(self, name: str) -> Array:
        """The last sample of a probe, with a record for each of its points."""
        rows = self.table("probes")
        last: Array = rows[(rows["time"] == rows["time"][-1]) & np.char.startswith(rows["probe"], name)]
        return last

    def frame(self, output: str) -> Frame:
        with adios2.FileReader(str(self.folder / f"{output}.bp")) as file:
            last = [file.num_steps() - 1, 1]
            arrays = {name: file.read(name, step_selection=last) for name in file.available_variables()}
            origin, spacing = file.read_attribute("origin"), file.read_attribute("spacing")
        fluid = arrays["cell_type"] == 0
        x, y, z = (start + spacing * index for start, index in zip(origin, np.nonzero(fluid)[::-1], strict=True))
        fields = {name: array[fluid] for name, array in arrays.items() if array.shape == fluid.shape}
        return Frame(arrays["time"].item(), x, y, z, fields)

    def series(self, output: str, array: str) -> Array:
        """Every frame of an array."""
        with adios2.FileReader(str(self.folder / f"{output}.bp")) as file:
            return np.array([file.read(array, step_selection=[step, 1]) for step in range(file.num_steps())], float)

    def points(self, output: str) -> Iterator[tuple[Array, Array]]:
        """The ids and positions in each frame of an output of points."""
        for entry in ElementTree.parse(self.folder / f"{output}.pvd").iter("DataSet"):
            header, _, data = (
                (self.folder / entry.attrib["file"]).read_bytes().partition(b'<AppendedData encoding="raw">_')
            )
            piece = ElementTree.fromstring(header + b"</VTKFile>").findall(".//Piece")[0]
            count = int(piece.attrib["NumberOfPoints"])
            # Each array follows its length, in 8 bytes.
            ids, places = (8 + int(piece.findall(path)[0].attrib["offset"]) for path in ("*/*[@Name='id']", "Points/*"))
            yield np.frombuffer(data, "<u8", count, ids), np.frombuffer(data, "<f8", 3 * count, places).reshape(-1, 3)


class Rheon:
    """The binary, and the folder that it works in."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, case: str, *settings: str, variant: object = None, ranks: int = 1) -> Run:
        """Runs cases/CASE.toml with some KEY=VALUE settings. Each variant has a folder of its own."""
        out = self.folder / (case if variant is None else f"{case}-{variant}")
        command = [str(self.binary), "run", str(ROOT / "cases" / f"{case}.toml"), "--out", str(out), "--fresh"]
        if ranks > 1:
            command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks), *command]
        command += [word for setting in settings for word in ("--set", setting)]
        if status := subprocess.run(command, check=False).returncode:
            raise RunFailed(f"{out.name} ended with status {status}")
        run = Run(out)
        if run.summary.get("steady") is False:
            raise RunFailed(f"{out.name} reached its end before a steady state")
        return run
