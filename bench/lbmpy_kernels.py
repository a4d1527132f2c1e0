"""Have lbmpy generate and compile the kernels of a time step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pystencils as ps
import sympy as sp
from lbmpy import LBMConfig, LBMOptimisation, LBStencil, Method, create_lb_collision_rule, create_lb_update_rule
from lbmpy.advanced_streaming import get_accessor, get_timesteps
from lbmpy.boundaries.boundaryhandling import create_lattice_boltzmann_boundary_kernel
from lbmpy_links import Boundary
from numpy.typing import NDArray
from problem import Problem

TAU = 0.8
FORCE = 1e-6
COLLISIONS: dict[str, dict[str, Any]] = {
    "srt": {"method": Method.SRT},
    "trt": {"method": Method.TRT},
    "cumulant": {"method": Method.CUMULANT},
    "cumulant4": {"method": Method.CUMULANT, "fourth_order_correction": 0.01},
    # Given one rate, lbmpy relaxes every moment but the shear stress straight to equilibrium.
    "regularised": {"method": Method.MRT},
    # The shear rate, and Rheon's defaults for the bulk and for each order from the third.
    "mrt": {"method": Method.MRT, "relaxation_rates": [1 / TAU, 1, 1.8, 1, 1, 1]},
    "central": {"method": Method.CENTRAL_MOMENT},
    # In 3-D lbmpy's entropic MRT is closer to Rheon's, but has more arithmetic than this.
    "kbc": {
        "method": Method.TRT_KBC_N1,
        "relaxation_rates": [1 / TAU, sp.Symbol("entropic_rate")],
        "entropic": True,
        "zero_centered": False,
    },
}
NONTEMPORAL = "-nt"
GPU_BLOCK = (128, 1, 1)  # whole warps along x

type Accesses = Sequence[ps.Field.Access]


@dataclass(frozen=True)
class Step:
    boundaries: list[Callable[..., None]]
    """A kernel for each boundary, to run before the sweep."""
    sweep: Callable[..., None]
    reads: Accesses
    writes: Accesses


def collision_rule(problem: Problem) -> Any:
    stencil = LBStencil(problem.lattice)
    force = (FORCE if problem.geometry == "porous" else 0, 0, 0)
    settings = {"zero_centered": True, **COLLISIONS[problem.collision]}
    if "relaxation_rates" not in settings:
        settings["relaxation_rate"] = 1 / TAU
    method = LBMConfig(stencil, compressible=True, force=force, **settings)
    return create_lb_collision_rule(lbm_config=method)


def threaded(threads: int, dtype: str) -> Any:
    config = ps.CreateKernelConfig(default_dtype=dtype)
    config.cpu.openmp.enable = threads > 1
    config.cpu.openmp.num_threads = threads
    return config


def vectorised(threads: int, dtype: str, target: ps.Target, *, nontemporal: bool) -> Any:
    if target.is_gpu():
        config = ps.CreateKernelConfig(default_dtype=dtype, target=target, ghost_layers=1)
        config.gpu.default_block_size = GPU_BLOCK
        return config
    config = threaded(threads, dtype)
    config.target, config.ghost_layers = target, 1
    config.cpu.vectorize.enable = target.is_vector_cpu()
    config.cpu.vectorize.assume_inner_stride_one = True
    config.cpu.vectorize.assume_aligned = config.cpu.vectorize.use_nontemporal_stores = nontemporal
    return config


def compile_steps(
    rule: Any, variant: str, array: NDArray[Any], boundaries: list[Boundary], threads: int, target: ps.Target
) -> list[Step]:
    """Two successive steps on arrays laid out like `array`. They differ if the variant streams in place."""
    pattern, stencil, dtype = variant.removesuffix(NONTEMPORAL), rule.method.stencil, array.dtype.name
    config = vectorised(threads, dtype, target, nontemporal=pattern != variant)
    src, dst = (ps.Field.create_from_numpy_array(name, array, index_dimensions=1) for name in ("src", "dst"))
    fields = LBMOptimisation(symbolic_field=src, symbolic_temporary_field=dst)

    def boundary_kernel(boundary: Boundary, previous: Any) -> Any:
        links = ps.Field.create_generic("links", 1, boundary.links.dtype, field_type=ps.FieldType.INDEXED)
        cpu = threaded(threads, dtype).cpu
        return create_lattice_boltzmann_boundary_kernel(
            src, links, rule.method, boundary.condition, previous, pattern, default_dtype=dtype, cpu=cpu
        )

    steps = []
    for timestep in get_timesteps(pattern):
        streaming = LBMConfig(stencil, streaming_pattern=pattern, timestep=timestep)
        update = create_lb_update_rule(rule, lbm_config=streaming, lbm_optimisation=fields, config=config)
        before = [boundary_kernel(boundary, timestep.next()).compile() for boundary in boundaries]
        accessor = get_accessor(pattern, timestep)
        sweep = ps.create_kernel(update, config=config).compile()
        steps.append(Step(before, sweep, accessor.read(src, stencil), accessor.write(src, stencil)))
    return [steps[0], steps[-1]]
