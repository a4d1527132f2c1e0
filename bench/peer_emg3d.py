"""Time emg3d on a marine model, and print its seconds and its error against empymod as JSON.

The model is 1000 m of sea at 0.3 ohm m under air, on sediment at 1 ohm m, with 100 m of 100 ohm m 1 km under the floor.
An x dipole of 1 A m is 50 m above the floor, and inline receivers lie on it. The mesh is emg3d's own choice for the
cell sizes given. Only the solve is timed, on one thread: compiling, meshing and sampling are left out.
"""

import argparse
import json
import time
from typing import Any

import emg3d
import empymod
import numpy as np

FLOOR = 1000.0
DEPTHS = [0.0, FLOOR, 2000.0, 2100.0]
RESISTIVITIES = [1e8, 0.3, 1.0, 100.0, 1.0]
SOURCE_DEPTH = 950.0
OFFSETS = np.arange(2000.0, 10001.0, 500.0)
BLOCK = ((1000.0, 7000.0), (-2000.0, 2000.0))
"""The x and y ranges of the reservoir under --block."""


def make_mesh(frequency: float, width: float, height: float, is_block: bool) -> Any:
    """In emg3d z points up. Uniform cells cover the block, whose rim costs 20% in stretched ones."""
    across = 2 + (round(BLOCK[1][1] / width) if is_block else 0)
    vectors = [np.arange(-2 * width, OFFSETS[-1] + 2.5 * width, width), np.arange(-across, across + 1) * width]
    return emg3d.construct_mesh(
        frequency=frequency,
        properties=[0.3, 100.0, 100.0, 100.0, 100.0, 1.0, 1e8],
        center=(0.0, 0.0, -SOURCE_DEPTH),
        vector=(*vectors, np.arange(-DEPTHS[-1] - 100.0, height / 2, height)),
        max_buffer=50_000.0,
        center_on_edge=True,
    )


def make_model(mesh: Any, is_block: bool) -> Any:
    layers = np.array(RESISTIVITIES)[np.searchsorted(DEPTHS, -mesh.cell_centers_z)]
    conductivity = np.broadcast_to(1 / layers, mesh.shape_cells).copy()
    if is_block:
        x, y = (
            np.diff(np.clip(nodes, *ends)) / np.diff(nodes)
            for nodes, ends in zip((mesh.nodes_x, mesh.nodes_y), BLOCK, strict=True)
        )
        inside = np.outer(x, y)[..., None]
        conductivity[..., layers == RESISTIVITIES[3]] = inside / RESISTIVITIES[3] + (1 - inside) / RESISTIVITIES[2]
    return emg3d.Model(mesh, conductivity, mapping="Conductivity")


def solve(model: Any, frequency: float, **options: Any) -> Any:
    source = emg3d.TxElectricPoint((0.0, 0.0, -SOURCE_DEPTH, 0.0, 0.0))
    return emg3d.solve_source(model, source, frequency, return_info=True, verb=-1, **options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frequency", type=float, default=0.25, help="Hz")
    parser.add_argument("--cell-size", type=float, default=100.0, help="m")
    parser.add_argument("--cell-height", type=float, default=50.0, help="m; it must divide 100")
    parser.add_argument("--tolerance", type=float, default=1e-6)
    parser.add_argument("--block", action="store_true", help="a reservoir of 6 km by 4 km, which empymod cannot check")
    parser.add_argument("--multigrid", action="store_true", help="without emg3d's default BiCGSTAB around it")
    arguments = parser.parse_args()
    frequency = arguments.frequency
    options = {"tol": arguments.tolerance, "sslsolver": not arguments.multigrid}

    small = emg3d.TensorMesh([np.full(8, 500.0)] * 3, origin=(-2000.0, -2000.0, -3000.0))
    solve(make_model(small, is_block=False), frequency, **options)
    mesh = make_mesh(frequency, arguments.cell_size, arguments.cell_height, arguments.block)
    model = make_model(mesh, arguments.block)
    start, cpu_start = time.perf_counter(), time.process_time()
    field, info = solve(model, frequency, **options)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    if info["exit"] != 0:
        raise SystemExit(f"emg3d failed: {info['exit_message']}")

    ex = np.asarray(field.get_receiver((OFFSETS, 0.0, -FLOOR, 0.0, 0.0)))
    exact = empymod.dipole(
        [0, 0, SOURCE_DEPTH], [OFFSETS, 0 * OFFSETS, FLOOR], DEPTHS, RESISTIVITIES, frequency, verb=0
    )
    report = {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "cells": [int(count) for count in mesh.shape_cells],
        "cycles": int(info["it_mg"]),
        "error": None if arguments.block else float(np.abs(ex / exact - 1).max()),
        "offsets": OFFSETS.tolist(),
        "ex": [[value.real, value.imag] for value in ex],
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
