"""The checks of scalars."""

import itertools

import numpy as np
from page import Outcome, Row, at_most, compare
from runs import Rheon


def gaussian(rheon: Rheon) -> Outcome:
    """The heat kernel, carried along, with its periodic images. Each grid has its default time step."""
    grids, errors, drifts = (64, 128, 256), [], []
    for cells in grids:
        run = rheon.run("gaussian", f"domain.cells=[{cells}, {cells}]", variant=cells)
        frame, totals = run.frame("puff"), run.table("scalars")["total"]
        variance = 0.06**2 + 2 * 2e-3 * frame.time
        squares = [
            (frame.x - 0.5 - frame.time - i) ** 2 + (frame.y - 0.5 - frame.time / 2 - j) ** 2
            for i, j in itertools.product(range(-2, 2), repeat=2)
        ]
        errors.append(frame.error("dye", 0.06**2 / variance * np.exp(-np.array(squares) / (2 * variance)).sum(axis=0)))
        drifts.append(np.abs(totals / totals[0] - 1).max())
    order, resolution = -np.polyfit(np.log(grids), np.log(errors), 1)[0], f"{grids[0]} to {grids[-1]} cells"
    return [
        Row("order", resolution, f"{order:.2f}", "2", tolerance="at least 1.85", passed=bool(order >= 1.85)),
        at_most("L2 error", run.grid, 100 * errors[-1], None, "%"),
        at_most("greatest change of the total, f32", resolution, max(drifts), 1e-5),
    ], None


def heated_cavity(rheon: Rheon) -> Outcome:
    """De Vahl Davis (1983). The Nusselt number is the hot wall's flux over that of conduction alone."""
    rows = []
    for rayleigh, nusselt in [(1e3, 1.118), (1e4, 2.243), (1e5, 4.519)]:
        run = rheon.run("heated-cavity", f"scalar[0].expansion={2.895e-8 * rayleigh}", variant=f"{rayleigh:.0f}")
        flux = run.summary["scalars"]["temperature"]["fluxes"]["x_min"]
        rows.append(compare(f"Nu at Ra {rayleigh:,.0f}", run.grid, flux / (1200 * 2e-5), nusselt, 1))
    return rows, None
