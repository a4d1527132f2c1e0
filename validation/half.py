"""The checks of 16-bit storage."""

import numpy as np
from page import Row, compare
from runs import Rheon

HALF = "flow.precision=f16"
PERCENT = 2


def shear_waves(rheon: Rheon) -> list[Row]:
    """The viscosity is read from the decay of the energy, to a third. A box this short keeps the wave stable."""
    rows, wavenumber = [], 2 * np.pi / 64
    for tau in (0.505, 0.51, 0.55, 0.875):
        viscosity = (tau - 0.5) / 3
        end = 0.5 / (viscosity * wavenumber**2)
        run = rheon.run("shear-wave", f"flow.viscosity={viscosity}", f"time.end={end}", HALF, variant=tau)
        history = run.table("history")
        decay = -np.polyfit(history["time"], np.log(history["kinetic_energy"]), 1)[0]
        rows.append(
            compare(f"shear wave's viscosity, tau {tau}", run.grid, decay / (2 * wavenumber**2), viscosity, PERCENT)
        )
    return rows


def duct(rheon: Rheon) -> list[Row]:
    """Boussinesq's mean and greatest speed."""
    dx = 2 / 64
    run = rheon.run(
        "duct", f"domain.size=[2, 2, {dx}]", f"domain.cell_size={dx}", f"time.dt={dx * dx / 20}", HALF, variant="f16"
    )
    speed = run.frame("duct").fields["velocity_z"]
    return [
        compare("duct's mean speed", run.grid, float(speed.mean()), 0.140577, PERCENT),
        compare("duct's greatest speed", run.grid, float(speed.max()), 0.294685, PERCENT),
    ]


def cylinder(rheon: Rheon) -> list[Row]:
    """Schäfer and Turek's 2D-2, with the same run in f32 as its reference."""
    runs = [rheon.run("schaefer-turek-2d2", f"flow.precision={bits}", variant=bits) for bits in ("f16", "f32")]
    loads = [run.summary["bodies"]["cylinder"] for run in runs]
    figures = [(body["cx"]["max"], body["cy"]["max"], body["strouhal"] or np.nan) for body in loads]
    return [
        compare(f"2D-2's {name}, against f32", runs[0].grid, result, reference, PERCENT)
        for name, result, reference in zip(("peak Cd", "peak Cl", "St"), *figures, strict=True)
    ]


def rows(rheon: Rheon) -> list[Row]:
    return [*shear_waves(rheon), *duct(rheon), *cylinder(rheon)]
