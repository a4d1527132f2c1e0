"""The populations that lbmpy's kernels step, and their ghost layers."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import pystencils as ps
from bodies import Grid
from lbmpy.advanced_streaming import is_inplace
from lbmpy_kernels import NONTEMPORAL, Accesses, compile_steps
from lbmpy_links import Domain
from numpy.typing import NDArray

LINE_BYTES = 64  # a cache line, and so a whole number of vectors of any width
GPU_LINE_BYTES = 128

type Values = NDArray[np.floating[Any]]


def allocate(arrays: ModuleType, grid: Grid, directions: int, dtype: str, skew: int) -> Values:
    """An (x, y, z, direction) array with ghost layers, x fastest, and each row's first inner cell on a cache line.

    Rows are lengthened to whole vectors, as a production code's would be, so that no cell takes the scalar loop.
    """
    line = (LINE_BYTES if arrays is np else GPU_LINE_BYTES) // np.dtype(dtype).itemsize
    length = -(-grid[0] // line) * line
    edges = [cells + 2 for cells in grid[1:]]
    *strides, block = np.cumprod([1, length + line, *edges]).tolist()
    block += 5 * line  # the padding spreads the directions over the cache's sets
    memory = arrays.zeros(block * directions + (skew + 2) * line, dtype)
    address = memory.ctypes.data if arrays is np else memory.data.ptr
    start = (-(address // memory.itemsize) - 1) % line + skew * line
    in_bytes = [memory.itemsize * stride for stride in (*strides, block)]
    values: Values = arrays.lib.stride_tricks.as_strided(memory[start:], (length + 2, *edges, directions), in_bytes)
    return values


class Lattice:
    """It takes steps in pairs, after which `src` holds the populations, less their rest weights if lbmpy can."""

    def __init__(
        self, grid: Grid, dtype: str, domain: Domain, rule: Any, variant: str, threads: int, target: ps.Target
    ) -> None:
        self.grid, self.domain, self.stencil = grid, domain, rule.method.stencil
        self.weights = [float(weight) for weight in rule.method.weights]
        self.whole = not rule.method.conserved_quantity_computation.zero_centered_pdfs
        in_place = is_inplace(variant.removesuffix(NONTEMPORAL))
        self.arrays = importlib.import_module("cupy") if target.is_gpu() else np
        self.src = allocate(self.arrays, grid, self.stencil.Q, dtype, skew=0)
        self.dst = self.src if in_place else allocate(self.arrays, grid, self.stencil.Q, dtype, skew=33)
        self.steps = compile_steps(rule, variant, self.src, domain.boundaries, threads, target)

    def wait(self) -> None:
        if self.arrays is not np:
            self.arrays.cuda.Device().synchronize()

    def seen_by(self, access: ps.Field.Access) -> Values:
        """The values that one access of a kernel touches."""
        spans = (slice(1 + int(step), 1 + int(step) + n) for step, n in zip(access.offsets, self.grid, strict=True))
        return self.src[..., int(access.index[0])][tuple(spans)]

    def wrap(self, array: Values, accesses: Accesses, *, written: bool) -> None:
        """Copy across the periodic faces: out of the ghost layers after a write, and into them before a read."""
        for access in accesses if self.domain.periodic else ():
            for axis, offset in enumerate(access.offsets):
                if offset != 0:
                    planes = np.moveaxis(array[..., int(access.index[0])], axis, 0)
                    ghost, inner = (self.grid[axis] + 1, 1) if offset > 0 else (0, self.grid[axis])
                    target, source = (inner, ghost) if written else (ghost, inner)
                    planes[target] = planes[source]

    def start(self, u: Values, elsewhere: float = 0) -> None:
        """Put the fluid at equilibrium with the velocity `u` along x, and fill the rest with `elsewhere`."""
        fluid = self.domain.fluid
        if fluid is not None:
            self.src[...] = self.dst[...] = elsewhere
        last = self.steps[-1].writes
        for c, weight, access in zip(self.stencil, self.weights, last, strict=True):
            equilibrium = weight * (self.whole + 3 * c[0] * u + (4.5 * c[0] ** 2 - 1.5) * u * u)
            if fluid is None:
                self.seen_by(access)[...] = equilibrium
            else:
                np.copyto(self.seen_by(access), equilibrium, where=fluid)
        self.wrap(self.src, last, written=True)

    def populations(self) -> Iterator[tuple[int, Values]]:
        """Each direction's x component, and its values."""
        return ((c[0], self.seen_by(access)) for c, access in zip(self.stencil, self.steps[-1].writes, strict=True))

    def pair(self, *, ghost_copies: bool) -> list[Callable[[], None]]:
        """The calls that take two steps."""
        calls: list[Callable[[], None]] = []
        for step, src, dst in zip(self.steps, (self.src, self.dst), (self.dst, self.src), strict=True):
            if ghost_copies:
                calls.append(partial(self.wrap, src, step.reads, written=False))
            for kernel, boundary in zip(step.boundaries, self.domain.boundaries, strict=True):
                calls.append(partial(kernel, src=src, links=boundary.links))
            calls.append(partial(step.sweep, src=src, dst=dst))
            if ghost_copies:
                calls.append(partial(self.wrap, dst, step.writes, written=True))
        return calls
