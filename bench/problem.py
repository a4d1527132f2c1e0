"""What a benchmark solves, whichever solver runs it."""

from typing import NamedTuple

from bodies import Grid


class Problem(NamedTuple):
    grid: Grid
    lattice: str = "D3Q27"
    collision: str = "cumulant"
    precision: str = "f32"
    geometry: str = "box"
    """`box`; `channel`, with a sphere; `mesh`, with that sphere as triangles; `porous`; or `pipe`."""
    storage: str | None = None
    """Rheon's `flow.storage`, if not its default."""
    feature: str | None = None
    """One of `features.FEATURES`, which only Rheon runs."""

    @property
    def method(self) -> str:
        return f"{self.lattice} {self.collision}"

    def __str__(self) -> str:
        words = [
            self.method,
            self.precision,
            self.storage,
            " x ".join(map(str, self.grid)),
            self.geometry,
            self.feature,
        ]
        return ", ".join(filter(None, words))
