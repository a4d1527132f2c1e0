"""The points that searches are timed on."""

import numpy as np
from numpy.typing import NDArray

HALOES = 2000
BACKGROUND = 0.3


def make(kind: str, count: int) -> NDArray[np.float32]:
    """In the unit cube. Most clustered points lie in Plummer spheres, whose masses fall as 1, 1/2, 1/3 and so on."""
    random = np.random.default_rng(1)
    points = random.random((count, 3))
    if kind == "clustered":
        masses = 1 / np.arange(1, HALOES + 1)
        masses /= masses.sum()
        members = random.random(count) > BACKGROUND
        halo = random.choice(HALOES, members.sum(), p=masses)
        radii = 0.02 * np.cbrt(masses[halo]) / np.sqrt(random.uniform(1e-9, 0.99, halo.size) ** (-2 / 3) - 1)
        steps = random.normal(size=(halo.size, 3))
        steps *= (radii / np.linalg.norm(steps, axis=1))[:, None]
        points[members] = (random.random((HALOES, 3))[halo] + steps) % 1
    return points.astype(np.float32)


def linking_length(count: int) -> float:
    """The share of the mean spacing that cosmologists find haloes with."""
    return 0.168 / float(np.cbrt(count))
