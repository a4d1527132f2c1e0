"""Time Devito on 3-D waves of eighth order in f32 with a damping layer, and print its best seconds as JSON.

The size is the whole grid, layer included. Only Devito's own timers count: compiling and tuning are left out.
"""

import argparse
import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np

os.environ |= {"DEVITO_LANGUAGE": "openmp", "DEVITO_ARCH": "gcc", "DEVITO_LOGGING": "ERROR", "OMP_PROC_BIND": "close"}

import devito as dv

LAYER = 20
SPACING = 10.0
DT = 1.0
"""In ms, as speeds are in km/s."""

type Job = tuple[list[Any], Callable[[], None]]
"""Operators that run in turn, and what puts their fields back at rest."""


class Earth:
    def __init__(self, size: int, steps: int) -> None:
        self.steps = steps
        self.grid = dv.Grid(shape=(size,) * 3, extent=((size - 1) * SPACING,) * 3, dtype=np.float32)
        self.speeds = np.linspace(1.5, 3, size)
        cells = np.arange(size)
        ramp = 0.02 * (np.maximum(0, np.maximum(LAYER - cells, cells - (size - 1 - LAYER))) / LAYER) ** 2
        self.damping = self.property("damping", ramp[:, None, None] + ramp[None, :, None] + ramp, order=0)
        self.source = dv.SparseTimeFunction(name="source", grid=self.grid, npoint=1, nt=steps + 2)
        self.source.coordinates.data[:] = (size - 1) * SPACING / 2
        square = (np.pi * (0.015 * DT * np.arange(steps + 2) - 1)) ** 2
        self.source.data[:, 0] = (1 - 2 * square) * np.exp(-square)

    def property(self, name: str, values: Any, order: int = 8) -> Any:
        function = dv.Function(name=name, grid=self.grid, space_order=order)
        function.data[:] = values
        return function

    def pressure(self, name: str) -> Any:
        return dv.TimeFunction(name=name, grid=self.grid, time_order=2, space_order=8, save=dv.Buffer(2))

    def operator(self, equations: list[Any]) -> Any:
        return dv.Operator(equations, subs=self.grid.spacing_map, opt="advanced")


def zeroing(fields: list[Any]) -> Callable[[], None]:
    def zero() -> None:
        for field in fields:
            field.data[:] = 0

    return zero


def forward(earth: Earth, field: Any, slowness: Any) -> list[Any]:
    equation = slowness * field.dt2 + earth.damping * field.dt - field.laplace
    injection = earth.source.inject(field=field.forward, expr=earth.source / slowness)
    return [dv.Eq(field.forward, dv.solve(equation, field.forward)), injection]


def acoustic(earth: Earth, _: int) -> Job:
    field = earth.pressure("u")
    return [earth.operator(forward(earth, field, earth.property("m", earth.speeds**-2)))], zeroing([field])


def elastic(earth: Earth, _: int) -> Job:
    options = {"grid": earth.grid, "space_order": 8, "time_order": 1, "save": dv.Buffer(1)}
    velocity, stress = dv.VectorTimeFunction(name="v", **options), dv.TensorTimeFunction(name="s", **options)
    lame, rigidity = earth.property("lam", earth.speeds**2), earth.property("mu", earth.speeds**2 / 2)
    lightness, kept = earth.property("b", 0.5), earth.property("kept", 1 - earth.damping.data)
    gradient = dv.grad(velocity.forward)
    rate = lame * dv.diag(dv.div(velocity.forward)) + rigidity * (gradient + gradient.transpose(inner=False))
    equations = [
        dv.Eq(velocity.forward, kept * (velocity + DT * lightness * dv.div(stress))),
        dv.Eq(stress.forward, kept * (stress + DT * rate)),
        earth.source.inject(field=stress[0, 0].forward, expr=earth.source),
    ]
    return [earth.operator(equations)], zeroing([*velocity, *stress])


def gradient(earth: Earth, stride: int) -> Job:
    """The forward field is kept at every `stride`th step, and met by an adjoint that runs back."""
    field, adjoint, slowness = earth.pressure("u"), earth.pressure("v"), earth.property("m", earth.speeds**-2)
    moments = dv.ConditionalDimension("moment", parent=earth.grid.time_dim, factor=stride)
    count, total = earth.steps // stride + 2, earth.property("total", 0, order=0)
    kept = dv.TimeFunction(name="kept", grid=earth.grid, space_order=0, time_dim=moments, save=count)
    equation = slowness * adjoint.dt2 + earth.damping * adjoint.dt.T - adjoint.laplace
    back = [
        dv.Eq(adjoint.backward, dv.solve(equation, adjoint.backward)),
        earth.source.inject(field=adjoint.backward, expr=earth.source / slowness),
        dv.Eq(total, total + kept * adjoint),
    ]
    there = [*forward(earth, field, slowness), dv.Eq(kept, field)]
    return [earth.operator(there), earth.operator(back)], zeroing([field, adjoint])


JOBS = {"acoustic": acoustic, "elastic": elastic, "gradient": gradient}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    for name, default in [("size", 256), ("steps", 40), ("stride", 1), ("repeats", 3)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    operators, rest = JOBS[options.job](Earth(options.size, options.steps), options.stride)
    runs = []
    for operator in operators:
        run = {"time_m": 1, "time_M": options.steps} | ({} if options.job == "elastic" else {"dt": DT})
        tuned = operator.arguments(autotune=("aggressive", "destructive"), **run)
        runs.append(run | {key: size for key, size in tuned.items() if "blk" in key and key.endswith("_size")})
    seconds = []
    for _ in range(options.repeats):
        rest()
        timers = [operator.apply(**run) for operator, run in zip(operators, runs, strict=True)]
        seconds.append(sum(section.time for sections in timers for section in sections.values()))
    print(json.dumps({"seconds": min(seconds)}))


if __name__ == "__main__":
    main()
