"""The checks of non-Newtonian fluids, against their exact profiles between plates."""

from collections.abc import Callable

import numpy as np
from page import Outcome, at_most, panels
from runs import Array, Rheon, Run


def channel(run: Run, title: str, rise: Callable[[Array, float], Array]) -> Outcome:
    """`rise` integrates the shear rate from the middle to a distance, under a pressure gradient."""
    frame, flow, half_width = run.frame("channel"), run.case["flow"], run.case["domain"]["size"][1] / 2
    gradient = flow["density"] * flow["acceleration"][0]
    exact = rise(np.array(half_width), gradient) - rise(np.abs(frame.y - half_width), gradient)
    figure, [panel] = panels(title, ("y (m)", "u (m/s)"))
    panel.plot(frame.y, exact, "k", label="exact")
    panel.plot(frame.y, frame.fields["velocity_x"], ".", label="Rheon")
    worst = np.abs(frame.fields["velocity_x"] - exact).max() / exact.max()
    return [at_most("greatest error, over the top speed", f"{len(exact)} cells across", 100 * worst, 1, "%")], figure


def power_law(rheon: Rheon) -> Outcome:
    run = rheon.run("power-law-channel")
    consistency, power = run.case["flow"]["rheology"]["consistency"], 1 / run.case["flow"]["rheology"]["index"]
    return channel(
        run, "Power law, n = 0.5", lambda y, gradient: y * (gradient * y / consistency) ** power / (power + 1)
    )


def casson(rheon: Rheon) -> Outcome:
    run = rheon.run("casson-channel")
    law = run.case["flow"]["rheology"]

    def rise(distance: Array, gradient: float) -> Array:
        plug = law["yield_stress"] / gradient
        y = np.maximum(distance, plug)
        return np.asarray(gradient / law["plastic_viscosity"] * (y**2 / 2 - 4 / 3 * np.sqrt(plug * y**3) + plug * y))

    return channel(run, "Casson fluid", rise)
