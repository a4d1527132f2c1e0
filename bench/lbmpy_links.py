"""Choose lbmpy's boundary conditions for a geometry, and list the links that each one handles.

lbmpy's own search for links is a Python loop over the solid cells, which takes minutes at these sizes.
"""

from dataclasses import dataclass
from typing import Any

import bodies
import numpy as np
from lbmpy import LBStencil
from lbmpy.boundaries import UBB, NoSlip, NoSlipLinearBouzidi, SimpleExtrapolationOutflow
from numpy.typing import NDArray
from problem import Problem
from pystencils.boundaries.createindexlist import numpy_data_type_for_boundary_object

SPEED = 0.02
FLUID, WALL, CURVED_WALL, INLET, OUTLET = range(5)
HALFWAY = -1  # the wall distance with which lbmpy does not interpolate


@dataclass(frozen=True)
class Boundary:
    condition: Any
    links: NDArray[np.void]


@dataclass(frozen=True)
class Domain:
    periodic: bool
    fluid: NDArray[np.bool_] | None
    """Laid out like the populations. None if there are no walls."""
    boundaries: list[Boundary]


def find_links(kinds: NDArray[np.uint8], kind: int, stencil: LBStencil) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The fluid cell and the direction of each link to a `kind` of cell, in the order of the populations' memory."""
    wanted = kinds == kind
    neighbours = [
        wanted[tuple(slice(1 + step, edge - 1 + step) for step, edge in zip(c, kinds.shape, strict=True))]
        for c in stencil
    ]
    near = np.zeros_like(neighbours[0])
    for neighbour in neighbours:
        near |= neighbour
    near &= kinds[1:-1, 1:-1, 1:-1] == FLUID
    cells = np.argwhere(near.T)[:, ::-1]
    owners, directions = np.nonzero(np.stack([neighbour[tuple(cells.T)] for neighbour in neighbours], axis=1))
    return cells[owners] + 1, directions


def bound(
    kinds: NDArray[np.uint8], kind: int, condition: Any, stencil: LBStencil, distances: bodies.Distances | None = None
) -> Boundary:
    cells, directions = find_links(kinds, kind, stencil)
    links = np.zeros(len(cells), numpy_data_type_for_boundary_object(condition, stencil.D))
    links["x"], links["y"], links["z"], links["dir"] = *cells.T, directions
    if distances is not None:
        steps = np.array(list(stencil))[directions]
        here, there = distances[tuple(cells.T)], distances[tuple((cells + steps).T)]
        links["q"] = np.where(kinds[tuple((cells - steps).T)] == FLUID, here / (here - there), HALFWAY)
    return Boundary(condition, links)


def porous(grid: bodies.Grid, stencil: LBStencil) -> Domain:
    solid = bodies.porous_sample(grid)
    kinds = np.pad(np.where(solid, WALL, FLUID).astype(np.uint8), 1, "wrap")
    return Domain(periodic=True, fluid=np.asfortranarray(~solid), boundaries=[bound(kinds, WALL, NoSlip(), stencil)])


def duct(distances: bodies.Distances, stencil: LBStencil, dtype: str) -> Domain:
    """An inlet and an outlet on the x faces, walls on the others, and a curved body."""
    padded = np.pad(distances, 1, "edge")
    kinds = np.where(padded < 0, CURVED_WALL, FLUID).astype(np.uint8)
    for face, kind in ((kinds[0], INLET), (kinds[-1], OUTLET)):
        face[face == FLUID] = kind
    kinds[:, [0, -1]] = kinds[:, :, [0, -1]] = WALL
    # Where lbmpy has a choice, these are its cheapest: the inlet sums no density, and the outlet only copies.
    boundaries = [
        bound(kinds, WALL, NoSlip(), stencil),
        bound(kinds, CURVED_WALL, NoSlipLinearBouzidi(data_type=dtype), stencil, padded),
        bound(kinds, INLET, UBB((SPEED, 0, 0), density=1, data_type=dtype), stencil),
        bound(kinds, OUTLET, SimpleExtrapolationOutflow((1, 0, 0), stencil), stencil),
    ]
    used = [boundary for boundary in boundaries if len(boundary.links)]
    return Domain(periodic=False, fluid=np.asfortranarray(distances >= 0), boundaries=used)


def domain_of(problem: Problem, stencil: LBStencil, dtype: str) -> Domain:
    grid = problem.grid
    if problem.geometry == "box":
        return Domain(periodic=True, fluid=None, boundaries=[])
    if problem.geometry == "porous":
        return porous(grid, stencil)
    body = bodies.tilted_pipe(grid) if problem.geometry == "pipe" else bodies.obstacle(grid)
    return duct(body.distances(grid), stencil, dtype)
