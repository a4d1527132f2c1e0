"""Write a problem as a Rheon case. Cells are 1 m across, and the box and channel are those of `rheon bench`."""

from pathlib import Path

import bodies
import features
import numpy as np
from problem import Problem

FLUID = """
domain = {{ size = {size}, cell_size = 1 }}
# One at the end would only write gigabytes that nobody reads.
checkpoint = {{ every = "never" }}
[flow]
viscosity = 0.5
density = 1
reference_velocity = 1
lattice = "{problem.lattice}"
collision = "{problem.collision}"
precision = "{problem.precision}"
"""
DUCT = """
[initial]
velocity = [0.5, 0, 0]
[boundary]
x_min = { type = "inlet", velocity = [0.5, 0, 0] }
x_max = "outlet"
y = "wall"
z = "wall"
[[body]]
"""


def periodic_faces(grid: bodies.Grid) -> str:
    return "[boundary]\n" + "".join(f'{axis} = "periodic"\n' for axis in "xyz"[: len(grid)])


def geometry(problem: Problem, folder: Path) -> str:
    """The text that follows the keys of `[flow]`. The files that it names go into `folder`."""
    grid = problem.grid
    match problem.geometry:
        case "box":
            return f'[initial]\nvelocity = ["0.5 * sin(2 * pi * y / {grid[1]})", 0, 0]\n' + periodic_faces(grid)
        case "channel":
            sphere = bodies.obstacle(grid)
            return DUCT + f"sphere = {{ center = {sphere.centre}, radius = {sphere.radius} }}"
        case "mesh":
            bodies.obstacle(grid).write_stl(folder / "sphere.stl")
            return DUCT + 'mesh = { file = "sphere.stl", unit = "m" }'
        case "pipe":
            pipe = bodies.tilted_pipe(grid)
            cylinder = f"cylinder = {{ from = {pipe.start}, to = {pipe.end}, radius = {pipe.radius} }}"
            return DUCT + cylinder + "\ncontainer = true"
        case "porous":
            np.save(folder / "sample.npy", np.ascontiguousarray(bodies.porous_sample(grid).T, np.uint8))
            body = '[[body]]\nvoxels = { file = "sample.npy" }'
            return "acceleration = [0.01, 0, 0]\n" + periodic_faces(grid) + body
    raise ValueError(f"there is no geometry {problem.geometry!r}")


def write(problem: Problem, folder: Path) -> Path:
    """The case lacks only `time.steps`."""
    storage = f'storage = "{problem.storage}"\n' if problem.storage else ""
    path = folder / "case.toml"
    case = FLUID.format(size=list(problem.grid), problem=problem) + storage + geometry(problem, folder)
    path.write_text(features.added(case, problem))
    (folder / "flow.csv").write_text("0,1\n20,1.2\n40,1\n")
    return path
