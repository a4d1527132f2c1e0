"""The bodies of the benchmarks, in cells, so that both solvers get the same ones."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Grid = tuple[int, ...]
type Distances = NDArray[np.float64]
"""From each cell's centre to a wall, indexed [x, y, z], and negative in the solid."""

POROSITY = 0.5
GRAIN_RADIUS = 8


def offsets_from(point: list[float], grid: Grid) -> tuple[NDArray[np.float64], ...]:
    """Each coordinate of the cells' centres, along its own axis."""
    return np.ix_(*(np.arange(cells) + 0.5 - origin for cells, origin in zip(grid, point, strict=True)))


def at(shares: tuple[float, ...], grid: Grid) -> list[float]:
    return [share * cells for share, cells in zip(shares, grid, strict=True)]


class Sphere(NamedTuple):
    centre: list[float]
    radius: float

    def distances(self, grid: Grid) -> Distances:
        x, y, z = offsets_from(self.centre, grid)
        return np.asarray(np.sqrt(x * x + y * y + z * z) - self.radius)

    def write_stl(self, path: Path) -> None:
        """A closed binary STL of a million triangles: 1,000 meridians cross 500 parallels."""
        polar, azimuth = np.meshgrid(np.linspace(0, np.pi, 502), np.arange(1000) * 2 * np.pi / 1000, indexing="ij")
        ring = np.sin(polar)
        ring[-1] = 0  # sin(pi) is not quite that
        normals = np.stack([ring * np.cos(azimuth), ring * np.sin(azimuth), np.cos(polar)], -1)
        west = np.array(self.centre) + self.radius * normals
        east = np.roll(west, -1, axis=1)
        northward = np.stack([west[:-2], west[1:-1], east[1:-1]], axis=2)
        southward = np.stack([east[2:], east[1:-1], west[1:-1]], axis=2)
        corners = np.concatenate([northward, southward]).reshape(-1, 3, 3)
        facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
        facets["corners"] = corners
        path.write_bytes(bytes(80) + len(facets).to_bytes(4, "little") + facets.tobytes())


class Pipe(NamedTuple):
    start: list[float]
    end: list[float]
    radius: float

    def distances(self, grid: Grid) -> Distances:
        axis = np.subtract(self.end, self.start)
        x, y, z = offsets_from(self.start, grid)
        along = (x * axis[0] + y * axis[1] + z * axis[2]) / np.linalg.norm(axis)
        return np.asarray(self.radius - np.sqrt(np.abs(x * x + y * y + z * z - along * along)))


def obstacle(grid: Grid) -> Sphere:
    return Sphere(at((0.3, 0.5, 0.5), grid), min(grid) / 8)


def tilted_pipe(grid: Grid) -> Pipe:
    """It crosses both x faces, and holds 9% of a cube."""
    return Pipe(at((-0.25, 0.2, 0.3), grid), at((1.25, 0.8, 0.7), grid), min(grid) / 6)


def porous_sample(grid: Grid) -> NDArray[np.bool_]:
    """The solid cells, indexed [x, y, z], of a periodic pack of overlapping spheres."""
    side = 2 * GRAIN_RADIUS
    grain = np.argwhere(Sphere([GRAIN_RADIUS] * 3, GRAIN_RADIUS).distances((side,) * 3) < 0)
    solid, random = np.zeros(grid, np.bool_), np.random.default_rng(seed=1)
    pores = solid.size
    while pores > POROSITY * solid.size:
        cells = tuple(((grain + random.integers(grid)) % grid).T)
        pores -= int(np.count_nonzero(~solid[cells]))
        solid[cells] = True
    return solid
