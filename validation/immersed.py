"""The checks of immersed bodies."""

import numpy as np
from page import Outcome, at_most, compare, panels
from runs import Rheon


def fixed_cylinder(rheon: Rheon) -> Outcome:
    """Schäfer and Turek's 2D-1, with each delta kernel."""
    rows = []
    for kernel in ("roma", "peskin", "hat"):
        run = rheon.run("immersed-cylinder", f"immersed.kernel={kernel}", variant=kernel)
        resolution, slip = f"{0.1 / run.cell_size:.0f} cells a diameter", run.table("motion")["slip"][-1]
        rows.append(
            compare(f"Cd, `{kernel}`", resolution, run.summary["bodies"]["cylinder"]["cx"]["last"], 5.579535, 3)
        )
        rows.append(at_most(f"greatest slip over the mean inflow, `{kernel}`", resolution, 100 * slip / 0.2, 1, "%"))
    return rows, None


def towed_cylinder(rheon: Rheon) -> Outcome:
    """Two ranks split the tank at its middle. Forces are taken at every step."""
    alone, split = (rheon.run("towed-cylinder", "time.sample_every=1e-9", variant=n, ranks=n) for n in (1, 2))
    drag, place = -split.table("forces")["cy"], split.table("motion")["y"]
    border = split.case["domain"]["size"][1] / 2
    jumps, distance = 100 * np.abs(np.diff(drag)) / drag[1:], np.abs(place[1:] - border)
    crossing, elsewhere = jumps[distance < 0.007].max(), jumps[(distance > 0.007) & (distance < 0.04)].max()
    figure, [panel] = panels("A towed cylinder", ("y (m)", "Cd"))
    panel.plot(place, drag, label="2 ranks")
    panel.axvline(border, color="k", linestyle="--", label="their border")
    difference = np.abs(drag + alone.table("forces")["cy"]).max()
    return [
        at_most("greatest difference of Cd between 1 and 2 ranks", split.grid, difference, 0),
        at_most("greatest change of the force in a step, away from the border", split.grid, elsewhere, None, "%"),
        at_most("the same, while crossing it", split.grid, crossing, round(1.2 * elsewhere, 2), "%"),
    ], figure


def settling_sphere(rheon: Rheon) -> Outcome:
    """Ten Cate et al. (2002), experiment E4."""
    run = rheon.run("settling-sphere")
    speed = -run.table("motion")["vz"].min()
    return [compare("top speed (m/s)", f"{0.015 / run.cell_size:.0f} cells a diameter", speed, 0.12224, 5)], None
