"""Run by ci/paraview in pvpython: compares what ParaView reads, at every point and time, with the exact solution.

The flow is three shear waves, too slow to interact, under a uniform force. The waves tell the places apart, and the
force the frames.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy

SIZE = np.array([3.2, 2.4, 2.0])
ORIGIN = np.array([-1.0, 2.0, 0.5])
CELL_SIZE = 0.1
DT = 0.01
EVERY_STEPS = 4
VISCOSITY = 0.16
AMPLITUDE = 0.001
ACCELERATION = 0.005
# As a share of the amplitude. A shift by one cell or one frame gives over 0.15.
TOLERANCE = 0.01

CELLS = {
    "volume": (range(32), range(24), range(20)),
    "box": (range(3, 28, 2), range(2, 19, 2), range(4, 15, 2)),
    "x": (range(21, 22), range(24), range(20)),
    "y": (range(32), range(7, 8), range(20)),
    "z": (range(32), range(24), range(15, 16)),
}


def exact_velocity(points: NDArray[np.float64], time: float) -> NDArray[np.float64]:
    wavenumbers = 2 * np.pi / SIZE
    waves = AMPLITUDE * np.sin(wavenumbers * points) * np.exp(-VISCOSITY * wavenumbers**2 * time)
    return np.asarray(waves[:, [1, 2, 0]] + ACCELERATION * time)


def open_as_points(path: Path) -> tuple[Any, list[float]]:
    """A source whose points are the cells' centres, and its times. BP5 holds point data, and VTK cell data."""
    if path.suffix == ".bp":
        reader = source = simple.ADIOS2VTXReader(FileName=str(path))
    else:
        reader = simple.PVDReader(FileName=str(path))
        source = simple.CellCenters(Input=reader, VertexCells=1)
    reader.UpdatePipelineInformation()
    return source, list(reader.TimestepValues)


def read_frame(source: Any, time: float) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """The points of all blocks, and the arrays on them."""
    merged = simple.MergeBlocks(Input=source, MergePoints=0)
    merged.UpdatePipeline(time)
    grid = servermanager.Fetch(merged)
    simple.Delete(merged)
    data = grid.GetPointData()
    arrays = {data.GetArrayName(n): vtk_to_numpy(data.GetArray(n)) for n in range(data.GetNumberOfArrays())}
    return vtk_to_numpy(grid.GetPoints().GetData()), arrays


def check(path: Path, cells: tuple[range, range, range], steps: int) -> None:
    source, times = open_as_points(path)
    np.testing.assert_allclose(times, DT * np.arange(0, steps + 1, EVERY_STEPS), err_msg=f"{path}: times")
    centres = ORIGIN + CELL_SIZE * (np.stack(np.meshgrid(*cells, indexing="ij"), axis=-1).reshape(-1, 3) + 0.5)

    worst = 0.0
    for time in times:
        where = f"{path} at {time} s"
        points, arrays = read_frame(source, time)
        # Neighbouring blocks may share points.
        np.testing.assert_allclose(np.unique(points.round(4), axis=0), centres, atol=1e-5, err_msg=where)
        velocity = arrays.get("velocity")
        if velocity is None:
            velocity = np.column_stack([arrays[f"velocity_{axis}"] for axis in "xyz"])
        error = (velocity - exact_velocity(points, time)) / AMPLITUDE
        np.testing.assert_allclose(error, 0, atol=TOLERANCE if time > 0 else 1e-4, err_msg=where)
        np.testing.assert_allclose(arrays["pressure"], 0, atol=1e-4, err_msg=where)
        np.testing.assert_array_equal(arrays["cell_type"], 0, err_msg=where)
        worst = max(worst, float(np.abs(error).max()))
    print(f"ok: {path.name}, {len(times)} frames of {len(centres)} points, off by at most {worst:.2%}")


def main() -> None:
    folder, steps = Path(sys.argv[1]), int(sys.argv[2])
    for name, cells in CELLS.items():
        for ending in ("bp5.bp", "vtk.pvd"):
            check(folder / f"{name}-{ending}", cells, steps)


if __name__ == "__main__":
    main()
