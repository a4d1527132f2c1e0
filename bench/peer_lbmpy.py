"""Time lbmpy on a periodic f32 box, and print the MLUPS of each streaming pattern as JSON.

Every doubt favours lbmpy. Its best pair of steps counts, and only the kernel is timed: lbmpy copies ghost layers in
numpy, which a production code would not. A kernel that is fast because it is wrong is refused, though: a shear wave
must decay at the analytic rate.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pystencils as ps
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, Stencil, create_lb_update_rule
from lbmpy.advanced_streaming import get_accessor, get_timesteps, is_inplace
from numpy.typing import NDArray

LINE = 16  # f32 values in a cache line, and so a whole number of vectors of any width
TAU = 0.8
AMPLITUDE = 0.02
TIMED_PAIRS = 8
WARM_UP_PAIRS = 2

type Populations = NDArray[np.float32]
type Accesses = Sequence[ps.Field.Access]


@dataclass(frozen=True)
class Step:
    kernel: Callable[..., None]
    reads: Accesses
    writes: Accesses
    weights: Sequence[float]


def allocate(size: int, directions: int, skew: int) -> Populations:
    """An (x, y, z, direction) array with ghost layers, x fastest, and each row's first inner cell on a cache line."""
    edge = size + 2
    row = -(-edge // LINE) * LINE
    block = row * edge**2 + 5 * LINE  # the padding spreads the directions over the cache's sets
    memory = np.zeros(block * directions + (skew + 2) * LINE, np.float32)
    start = (-(memory.ctypes.data // memory.itemsize) - 1) % LINE + skew * LINE
    strides = [memory.itemsize * stride for stride in (1, row, row * edge, block)]
    return np.lib.stride_tricks.as_strided(memory[start:], (edge, edge, edge, directions), strides)


def seen_by(access: ps.Field.Access, array: Populations) -> Populations:
    """The values that one access of a kernel touches."""
    size = len(array) - 2
    x, y, z = (slice(1 + int(offset), 1 + int(offset) + size) for offset in access.offsets)
    return array[x, y, z, int(access.index[0])]


def wrap(array: Populations, accesses: Accesses, *, written: bool) -> None:
    """Copy across the periodic faces: out of the ghost layers after a write, and into them before a read."""
    for access in accesses:
        for axis, offset in enumerate(access.offsets):
            if offset != 0:
                planes = np.moveaxis(array[..., int(access.index[0])], axis, 0)
                ghost, inner = (-1, 1) if offset > 0 else (0, -2)
                target, source = (inner, ghost) if written else (ghost, inner)
                planes[target] = planes[source]


def compile_steps(
    options: argparse.Namespace, pattern: str, stencil: LBStencil, src: Populations, dst: Populations
) -> list[Step]:
    """Two successive steps, which differ if the pattern streams in place."""
    target = ps.Target[options.target] if options.target else ps.Target.auto_cpu()
    config = ps.CreateKernelConfig(target=target, default_dtype="float32", ghost_layers=1)
    config.cpu.openmp.enable = options.threads > 1
    config.cpu.openmp.num_threads = options.threads
    config.cpu.vectorize.enable = target.is_vector_cpu()
    config.cpu.vectorize.assume_inner_stride_one = True
    # Only with two arrays is every store aligned.
    config.cpu.vectorize.assume_aligned = config.cpu.vectorize.use_nontemporal_stores = not is_inplace(pattern)

    field = ps.Field.create_from_numpy_array("src", src, index_dimensions=1)
    other = ps.Field.create_from_numpy_array("dst", dst, index_dimensions=1)
    steps = []
    for timestep in get_timesteps(pattern):
        method = LBMConfig(
            stencil=stencil,
            method=Method[options.collision.upper()],
            relaxation_rate=1 / TAU,
            compressible=True,
            zero_centered=True,
            streaming_pattern=pattern,
            timestep=timestep,
        )
        fields = LBMOptimisation(symbolic_field=field, symbolic_temporary_field=other)
        rule = create_lb_update_rule(lbm_config=method, lbm_optimisation=fields, config=config)
        accessor = get_accessor(pattern, timestep)
        kernel = ps.create_kernel(rule, config=config).compile()
        weights = [float(weight) for weight in rule.method.weights]
        steps.append(Step(kernel, accessor.read(field, stencil), accessor.write(field, stencil), weights))
    return [steps[0], steps[-1]]


def measure(options: argparse.Namespace, pattern: str) -> float:
    size: int = options.size
    stencil, in_place = LBStencil(Stencil[options.lattice]), is_inplace(pattern)
    src = allocate(size, stencil.Q, skew=0)
    dst = src if in_place else allocate(size, stencil.Q, skew=33)
    first, second = compile_steps(options, pattern, stencil, src, dst)

    # The wave is u_x = A sin(k (y + z)). Populations are stored minus their rest weight.
    k = 2 * np.pi / size
    wave = np.sin(k * np.add.outer(np.arange(size), np.arange(size))).astype(np.float32)
    u = AMPLITUDE * wave
    for c, weight, access in zip(stencil, first.weights, first.reads, strict=True):
        seen_by(access, src)[...] = weight * (3 * c[0] * u + (4.5 * c[0] ** 2 - 1.5) * u * u)
    wrap(src, first.reads, written=True)

    seconds, amplitudes = [], []
    for _ in range(WARM_UP_PAIRS + TIMED_PAIRS):
        seconds.append(0.0)
        for step in (first, second):
            wrap(src, step.reads, written=False)
            arrays = {"src": src} if in_place else {"src": src, "dst": dst}
            start = time.perf_counter()
            step.kernel(**arrays)
            seconds[-1] += time.perf_counter() - start
            src, dst = dst, src
            wrap(src, step.writes, written=True)
        planes = (seen_by(access, src)[0].astype(np.float64) for access in second.writes)
        momentum = sum(c[0] * plane for c, plane in zip(stencil, planes, strict=True))
        amplitudes.append(2 * np.mean(momentum * wave))

    decay = np.log(amplitudes[WARM_UP_PAIRS - 1] / amplitudes[-1]) / (2 * TIMED_PAIRS)
    error = decay / (2 * k * k * (TAU - 0.5) / 3) - 1
    if not abs(error) < 0.05:
        sys.exit(f"{pattern}: the shear wave's decay is {error:+.1%} off the analytic rate")
    return 2 * size**3 / min(seconds[WARM_UP_PAIRS:]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lattice", default="D3Q19", choices=["D3Q19", "D3Q27"])
    parser.add_argument("--collision", default="srt", choices=["srt", "trt", "cumulant"])
    parser.add_argument("--size", default=256, type=int, help="cells along each edge")
    parser.add_argument("--threads", default=2, type=int)
    parser.add_argument("--patterns", default=["pull", "aa", "esopull"], nargs="+", help="lbmpy's streaming patterns")
    parser.add_argument("--target", help="a pystencils target, such as X86_AVX (default: the best for this CPU)")
    options = parser.parse_args()
    if options.size <= 0 or options.size % LINE:
        parser.error(f"--size must be a positive multiple of {LINE}")
    print(json.dumps({pattern: measure(options, pattern) for pattern in options.patterns}))


if __name__ == "__main__":
    main()
