"""The geometry files that the checks need."""

from pathlib import Path

import numpy as np


def write_sphere(path: Path, bands: int = 128) -> None:
    """A binary STL of the unit sphere. With 128 bands of latitude it lacks 0.025% of the volume."""
    polar, azimuth = np.meshgrid(np.linspace(0, np.pi, bands + 1), np.arange(2 * bands) * np.pi / bands, indexing="ij")
    points = np.stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)], axis=-1)
    points[0], points[-1] = (0, 0, 1), (0, 0, -1)
    east = np.roll(points, -1, axis=1)
    # Each edge along a circle of latitude has a triangle to its south and one to its north.
    south = np.stack([points[1:-1], east[2:], east[1:-1]], axis=2)
    north = np.stack([points[:-2], points[1:-1], east[1:-1]], axis=2)
    corners = np.concatenate([south, north]).reshape(-1, 3, 3)
    triangles = np.zeros(len(corners), dtype=[("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])
    triangles["corners"] = corners
    path.write_bytes(bytes(80) + len(triangles).to_bytes(4, "little") + triangles.tobytes())


def write_sample(path: Path, cells: int, grains: int = 60, seed: int = 1) -> None:
    """A periodic pack of overlapping grains as npy, with 1 for solid."""
    centres = np.random.default_rng(seed).random((grains, 3))
    points = (np.indices((cells,) * 3).reshape(3, -1).T + 0.5) / cells
    offsets = (points[:, None] - centres + 0.5) % 1 - 0.5
    solid = (np.linalg.norm(offsets, axis=2) < 0.14).any(axis=1)
    np.save(path, solid.reshape((cells,) * 3).astype(np.uint8))
