"""The check of running statistics."""

import numpy as np
from page import Outcome, at_most
from runs import Array, Rheon

FIRST_TIME = 3


def wake(rheon: Rheon) -> Outcome:
    """Against numpy's, from every step's output of a box in the wake. Errors are over each array's greatest value."""
    output = "output=[{ name = 'box', every_steps = 1, box = { min = [0.2, 0.15], max = [0.4, 0.25] } }]"
    run = rheon.run("wake-statistics", output, "domain.cell_size=0.01", f"statistics.from={FIRST_TIME}", "time.end=4")
    first = round(FIRST_TIME / run.summary["dt"])
    frames = {name: run.series("box", name)[first:] for name in ("velocity_x", "velocity_y", "pressure", "temperature")}
    exact = {f"mean_{name}": values.mean(axis=0) for name, values in frames.items()}
    swings = {axis: frames[f"velocity_{axis}"] - exact[f"mean_velocity_{axis}"] for axis in "xy"}
    stresses = {f"reynolds_stress_{a}{b}": (swings[a] * swings[b]).mean(axis=0) for a, b in ("xx", "yy", "xy")}
    resolution = f"{len(frames['pressure']):,} steps, f32"

    def worst(arrays: dict[str, Array]) -> float:
        errors = [np.abs(run.series("box", name)[-1] - own).max() / np.abs(own).max() for name, own in arrays.items()]
        return float(max(errors))

    return [
        at_most("error of the means", resolution, worst(exact), 1e-6),
        at_most("error of the Reynolds stresses", resolution, worst(stresses), 1e-6),
    ], None
