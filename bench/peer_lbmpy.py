"""Time lbmpy on a problem, and print the MLUPS of each way of streaming as JSON.

Every doubt favours lbmpy. Its best burst of steps counts, and only the sweep and the boundary kernels are timed: lbmpy
copies ghost layers in numpy, which a production code would not. A kernel that is fast because it is wrong is refused,
though: a shear wave must decay at the analytic rate, and walls must let nothing through.
"""

import argparse
import json
import math
import sys
import time
from collections.abc import Callable

import numpy as np
import pystencils as ps
from lbmpy_kernels import COLLISIONS, TAU, collision_rule
from lbmpy_lattice import Lattice
from lbmpy_links import SPEED, domain_of
from numpy.typing import NDArray
from problem import Problem

DTYPES = {"f32": "float32", "f64": "float64"}
WAVELENGTH = 32  # short enough to decay by far more than the rounding error in a few steps
CHECKED_PAIRS = 2
BURST_SECONDS = 0.02
TIMED_SECONDS = 1.5
FEWEST_BURSTS = 4


def timed(lattice: Lattice, calls: list[Callable[[], None]]) -> float:
    start = time.perf_counter()
    for call in calls:
        call()
    lattice.wait()
    return time.perf_counter() - start


def check_shear_wave(lattice: Lattice) -> None:
    """The wave is u_x = A sin(k . r), with k across x."""
    across = lattice.grid[1:]
    k = [2 * np.pi * max(1, cells // WAVELENGTH) / cells for cells in across]
    wave = lattice.arrays.asarray(np.sin(np.tensordot(k, np.indices(across), 1)))
    # Laid out like the populations, it is copied into them much faster.
    lattice.start(lattice.arrays.asfortranarray(SPEED * wave, lattice.src.dtype))

    def amplitude_later() -> float:
        timed(lattice, lattice.pair(ghost_copies=True) * CHECKED_PAIRS)
        return float(sum(c * np.sum(values[-1] * wave) for c, values in lattice.populations()))

    # The first steps build up the viscous stress.
    decay = np.log(amplitude_later() / amplitude_later()) / (2 * CHECKED_PAIRS)
    error = decay / (np.dot(k, k) * (TAU - 0.5) / 3) - 1
    if not abs(error) < 0.05:
        sys.exit(f"the shear wave's decay is {error:+.1%} off the analytic rate")


def check_walls(lattice: Lattice, fluid: NDArray[np.bool_]) -> None:
    """All but the fluid starts as NaN, which one missed link would let in."""
    u = np.array(SPEED, lattice.src.dtype)
    lattice.start(u, elsewhere=np.nan)
    timed(lattice, lattice.pair(ghost_copies=True) * CHECKED_PAIRS)
    means = [(c, float(np.mean(values.T[fluid.T], dtype=np.float64))) for c, values in lattice.populations()]
    gain, kept = sum(mean for _, mean in means) - lattice.whole, sum(c * mean for c, mean in means) / SPEED
    if not (abs(gain) < 1e-3 and 0.25 < kept < 1):
        sys.exit(f"the fluid's mass changed by {gain:+.2%}, and the walls left it {kept:.1%} of its momentum")
    lattice.start(u)  # so that no NaN is timed


def measure(lattice: Lattice) -> float:
    if lattice.domain.fluid is None:
        check_shear_wave(lattice)
    else:
        check_walls(lattice, lattice.domain.fluid)
    # Even untimed, ghost copies would cool the caches and put the threads to sleep.
    pair = lattice.pair(ghost_copies=False)
    pairs = math.ceil(BURST_SECONDS / min(timed(lattice, pair), timed(lattice, pair)))
    bursts: list[float] = []
    while len(bursts) < FEWEST_BURSTS or sum(bursts) < TIMED_SECONDS:
        bursts.append(timed(lattice, pair * pairs))
    return 2 * pairs * math.prod(lattice.grid) / min(bursts) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grid", default=[256] * 3, type=int, nargs="+", help="cells along each axis")
    parser.add_argument("--lattice", default="D3Q27", choices=["D2Q9", "D3Q19", "D3Q27"])
    parser.add_argument("--collision", default="cumulant", choices=COLLISIONS)
    parser.add_argument("--precision", default="f32", choices=DTYPES)
    parser.add_argument("--geometry", default="box", choices=["box", "channel", "porous", "pipe"])
    parser.add_argument("--threads", default=2, type=int)
    # Two arrays take twice the memory, and were slower on every grid and geometry tried.
    parser.add_argument(
        "--variants",
        default=["aa", "esopull"],
        nargs="+",
        help="lbmpy's streaming patterns, or pull-nt for pull with non-temporal stores (default: %(default)s)",
    )
    parser.add_argument(
        "--target", help="a pystencils target, such as X86_AVX or CUDA (default: the best for this CPU)"
    )
    options = parser.parse_args()
    problem = Problem(tuple(options.grid), options.lattice, options.collision, options.precision, options.geometry)
    if len(problem.grid) != int(problem.lattice[1]) or min(problem.grid) <= 0:
        parser.error(f"--grid needs a positive number for each axis of {problem.lattice}")
    if problem.geometry != "box" and len(problem.grid) != 3:
        parser.error("a 2-D grid must be a box")

    target = ps.Target[options.target] if options.target else ps.Target.auto_cpu()
    if target.is_gpu() and problem.geometry != "box":
        parser.error("on a GPU, the grid must be a box")
    dtype, rule = DTYPES[problem.precision], collision_rule(problem)
    domain = domain_of(problem, rule.method.stencil, dtype)
    rates = {
        variant: measure(Lattice(problem.grid, dtype, domain, rule, variant, options.threads, target))
        for variant in options.variants
    }
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
