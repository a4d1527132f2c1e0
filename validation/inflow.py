"""The checks of pulsatile and turbulent inflow."""

import json

import adios2
import numpy as np
from matplotlib.figure import Figure
from page import Row, compare, panels
from runs import Array, Rheon, Run


def frames(run: Run, output: str, since: float) -> tuple[Array, Array]:
    """The times from `since` on, and the velocity by component, frame, z, y and x."""
    with adios2.FileReader(str(run.folder / f"{output}.bp")) as file:
        steps = [[step, 1] for step in range(file.num_steps())]
        times = np.array([file.read("time", step_selection=step).item() for step in steps])
        late = [step for step, time in zip(steps, times, strict=True) if time >= since]
        velocity = [[file.read(f"velocity_{axis}", step_selection=step) for step in late] for axis in "xyz"]
    return times[times >= since], np.array(velocity, dtype=float)


def bessel(argument: Array | complex) -> Array:
    """J0 of complex numbers, by Bessel's integral."""
    angles = np.pi * (np.arange(64) + 0.5) / 64
    return np.asarray(np.cos(np.multiply.outer(argument, np.sin(angles))).mean(axis=-1))


def womersley(rheon: Rheon) -> tuple[list[Row], Figure]:
    """Womersley (1955). The error is the root mean square over a section and the last beat, over that of the speed."""
    radius, frequency, amplitude = 0.004, 2 * np.pi, 0.5
    table, phases = rheon.folder / "pressure.csv", np.arange(40) / 40
    samples = np.column_stack([1000 * phases, amplitude * np.sin(frequency * phases)])
    np.savetxt(table, samples, delimiter=",", header="time (ms),pressure (Pa)", comments="")
    measured = "boundary.x_min.pressure=1", f"boundary.x_min.waveform={json.dumps(str(table))}"

    figure, [panel] = panels("Womersley flow", ("r (mm)", "u (m/s)"))
    rows = []
    for drive, settings in [("formula", ()), ("waveform", measured)]:
        run = rheon.run("womersley", *settings, variant=drive)
        flow, section = run.case["flow"], run.frame("section")
        times, velocity = frames(run, "section", since=section.time - 0.9)
        result = velocity[0][:, velocity[0].any(axis=0)]
        distance, wavenumber = np.hypot(section.y, section.z), np.sqrt(-1j * frequency / flow["viscosity"])
        core = -amplitude / (run.case["domain"]["size"][0] * flow["density"] * frequency)
        profile = core * (1 - bessel(wavenumber * distance) / bessel(wavenumber * radius))
        exact = np.outer(np.exp(1j * frequency * times), profile).real
        error = float(100 * np.linalg.norm(result - exact) / np.linalg.norm(exact))
        resolution = f"{2 * radius / run.cell_size:.0f} cells a diameter"
        rows.append(
            Row(f"velocity, by a {drive}", resolution, error=f"{error:.2f}%", tolerance="1%", passed=error <= 1)
        )
    order = np.argsort(distance)
    for time, ours, theirs in list(zip(times, result, exact, strict=True))[1::2]:
        panel.plot(1000 * distance[order][::12], ours[order][::12], ".", label=f"t = {time:.2f} s")
        panel.plot(1000 * distance[order], theirs[order], "k", linewidth=0.6)
    return rows, figure


def integral_length(gusts: Array, axis: int, cell_size: float, reach: float) -> float:
    """The integral of the correlation along a periodic axis, as far as `reach`."""
    lags = range(round(reach / cell_size) + 1)
    covariances = np.array([np.mean(gusts * np.roll(gusts, lag, axis)) for lag in lags])
    return float(np.trapezoid(covariances / covariances[0], dx=cell_size))


def turbulent_inflow(rheon: Rheon) -> tuple[list[Row], Figure]:
    """What the case asks for, in the first layers of cells and four lengths downstream. The stream is 1 m/s."""
    run = rheon.run("turbulent-inflow")
    asked = run.case["boundary"]["x_min"]["turbulence"]
    intensity, length = asked["intensity"], asked["length"]
    _, gusts = frames(run, "box", since=0.12)
    gusts[0] -= 1
    spreads, far = np.sqrt(np.mean(gusts**2, axis=(1, 2, 3))), round(4 * length / run.cell_size)
    resolution = f"{length / run.cell_size:.3g} cells a length"

    figure, [panel] = panels("Synthetic turbulent inflow", ("x / length", "intensity"))
    panel.axhline(intensity, color="k", linestyle="--", label="asked for")
    rows = []
    for name, spread in zip("uvw", spreads, strict=True):
        worst = max(spread[:3], key=lambda value: abs(value - intensity))
        rows.append(compare(f"intensity of {name}, worst of the first 3 layers", resolution, worst, intensity, 5))
        panel.plot((np.arange(len(spread)) + 0.5) * run.cell_size / length, spread, label=name)
    downstream = float(np.sqrt(np.mean(spreads[:, far] ** 2)))
    rows.append(compare("intensity, 4 lengths downstream", resolution, downstream, intensity, 15))
    for place, layer, percent in [("first layer", 0, 10), ("4 lengths downstream", far, 15)]:
        both = [integral_length(gusts[part, ..., layer], -part, run.cell_size, 2.5 * length) for part in (1, 2)]
        rows.append(compare(f"integral length, {place}", resolution, float(np.mean(both)), length, percent))
    return rows, figure
