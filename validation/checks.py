"""The checks, with their references and tolerances. docs/validation.md gives the sources in full."""

import json
from collections.abc import Callable, Sequence

import averages
import half
import immersed
import inflow
import marmousi
import numpy as np
import rheology
import scalars
import shapes
import tracers
from page import Outcome, Row, compare, panels
from runs import Array, Rheon, Run

LEAST_ORDER = 1.85


def cylinder_resolution(run: Run) -> str:
    return f"{0.1 / run.cell_size:.3g} cells a diameter"


def steady_cylinder(run: Run, drag: tuple[float, float], lift: float, drop: tuple[float, float | None]) -> Outcome:
    """`drag` and `drop` are each a reference and its tolerance."""
    loads, resolution = run.summary["bodies"]["cylinder"], cylinder_resolution(run)
    front, back = (run.probe(name)["pressure"].item() for name in ("front", "back"))
    return [
        compare("Cd", resolution, loads["cx"]["last"], *drag),
        compare("Cl", resolution, loads["cy"]["last"], lift),
        compare("pressure drop", resolution, front - back, *drop),
    ], None


def schaefer_turek_2d1(rheon: Rheon) -> Outcome:
    """Schäfer and Turek (1996), with the values of Nabh (1998)."""
    return steady_cylinder(rheon.run("schaefer-turek-2d1"), drag=(5.579535, 0.5), lift=0.010619, drop=(0.117520, 1))


def schaefer_turek_3d1z(rheon: Rheon) -> Outcome:
    """Schäfer and Turek (1996), with FeatFlow's values."""
    return steady_cylinder(rheon.run("schaefer-turek-3d1z"), drag=(6.18533, 1.5), lift=0.009401, drop=(0.1710, None))


def schaefer_turek_2d2(rheon: Rheon) -> Outcome:
    """Schäfer and Turek (1996), with FeatFlow's values."""
    run = rheon.run("schaefer-turek-2d2")
    loads, forces, resolution = run.summary["bodies"]["cylinder"], run.table("forces"), cylinder_resolution(run)
    forces = forces[forces["time"] >= loads["averaged_from"]]
    figure, axes = panels("Schäfer-Turek 2D-2", ("time (s)", "Cd"), ("time (s)", "Cl"))
    rows = []
    for panel, (name, column, peak, percent) in zip(
        axes, [("Cd", "cx", 3.22739, 1), ("Cl", "cy", 0.98658, 3)], strict=True
    ):
        rows.append(compare(f"peak {name}", resolution, loads[column]["max"], peak, percent))
        panel.plot(forces["time"], forces[column], label="Rheon")
        panel.axhline(peak, color="k", linestyle="--", label="reference peak")
    return [*rows, compare("St", resolution, loads["strouhal"] or np.nan, 0.30184, 1)], figure


def sphere_array(rheon: Rheon) -> Outcome:
    """Zick and Homsy (1982). K = F / (6 pi mu a U), where F includes the mean pressure gradient."""
    references = {0.064: 2.810, 0.216: 7.442, 0.45: 28.1}
    side = 1e-3
    centre, mesh = [side / 2] * 3, rheon.folder / "sphere.stl"
    shapes.write_sphere(mesh)
    figure, [panel] = panels("Simple cubic array of spheres", ("solid fraction", "K"))
    panel.semilogy(list(references), list(references.values()), "k_", markersize=22, label="Zick and Homsy")

    rows, balances = [], []
    for kind, marker in [("primitive", "o"), ("mesh", "x")]:
        drags = []
        for fraction, reference in references.items():
            radius = side * (3 * fraction / (4 * np.pi)) ** (1 / 3)
            shape = (
                f"sphere = {{ center = {centre}, radius = {radius} }}"
                if kind == "primitive"
                else f"mesh = {{ file = {json.dumps(str(mesh))}, scale = {radius}, translate = {centre} }}"
            )
            run = rheon.run("sphere-array", f"body=[{{ {shape} }}]", variant=f"{kind}-{fraction}")
            # F is rho g side^3, and Darcy's law gives mu U = rho g k.
            drags.append(side**3 / (6 * np.pi * radius * run.summary["permeability"]))
            rows.append(compare(f"K, {kind}, solid fraction {fraction}", run.grid, drags[-1], reference, 2))
            driving = run.table("history")["mass"][-1] * run.case["flow"]["acceleration"][0]
            balances.append(run.table("forces")["fx"][-1] / driving)
        panel.semilogy(list(references), drags, marker, fillstyle="none", markersize=9, label=kind)
    worst = balances[np.argmax(np.abs(np.array(balances) - 1))]
    return [*rows, compare("drag over driving force, worst run", run.grid, worst, 1, 0.1)], figure


def cavity(rheon: Rheon) -> Outcome:
    """The extrema on the centre lines: Marchi, Suero and Araki (2009) at Re 100, Botella and Peyret (1998) at 1000."""
    references = {100: (-0.2140417, 0.1795728, -0.2538030), 1000: (-0.3885698, 0.3769447, -0.5270771)}
    figure, (left, right) = panels("Lid-driven cavity", ("y", "u at x = 0.5"), ("x", "v at y = 0.5"))
    rows = []
    for reynolds, (least_u, most_v, least_v) in references.items():
        run = rheon.run("cavity", f"flow.viscosity={1 / reynolds}", variant=reynolds)
        vertical, horizontal = run.probe("vertical"), run.probe("horizontal")
        u, v = vertical["velocity_x"], horizontal["velocity_y"]
        extrema = [("least u", u.min(), least_u), ("greatest v", v.max(), most_v), ("least v", v.min(), least_v)]
        rows += [compare(f"{name}, Re {reynolds}", run.grid, result, value, 1) for name, result, value in extrema]
        for panel, along, speed, levels in [
            (left, vertical["y"], u, [least_u]),
            (right, horizontal["x"], v, [most_v, least_v]),
        ]:
            [line] = panel.plot(along, speed, label=f"Re {reynolds}")
            panel.hlines(levels, 0, 1, line.get_color(), ":", label="reference extrema")
    return rows, figure


def taylor_green(rheon: Rheon) -> Outcome:
    """The 512^3 spectral solution of the International Workshop on High-Order CFD Methods."""
    peak, peak_time, energies = 0.01286, 8.97, {5: 0.1184, 9: 0.0864}
    run = rheon.run("taylor-green", "domain.cells=[256, 256, 256]", variant=256)
    history = run.table("history")
    time, energy = history["time"], history["kinetic_energy"] / history["mass"]
    dissipation = -np.gradient(energy, time)

    figure, (left, right) = panels("Taylor-Green vortex, Re 1600", ("time", "kinetic energy E"), ("time", "-dE/dt"))
    left.plot(time, energy, label=f"Rheon, {run.grid}")
    left.plot(list(energies), list(energies.values()), "kx", label="spectral")
    right.plot(time, dissipation, label=f"Rheon, {run.grid}")
    right.plot(peak_time, peak, "kx", label="spectral peak")
    return [
        compare("peak dissipation", run.grid, dissipation.max(), peak, 5),
        compare("time of the peak", run.grid, time[dissipation.argmax()], peak_time),
        *(compare(f"energy at t = {t}", run.grid, float(np.interp(t, time, energy)), e) for t, e in energies.items()),
    ], figure


def distance(result: Array, exact: Array) -> float:
    """The relative error in the L2 norm."""
    return float(np.linalg.norm(result - exact) / np.linalg.norm(exact))


def convergence(title: str, across: str, cells: Sequence[float], errors: dict[str, list[float]]) -> Outcome:
    """Fits an order to each quantity's errors. The velocity's must be 2, and the others' are only reported."""
    figure, [panel] = panels(title, (f"cells a {across}", "relative L2 error"))
    counts, rows = [f"{count:.3g}" for count in cells], []
    for name, values in errors.items():
        order = float(-np.polyfit(np.log(cells), np.log(values), 1)[0])
        resolution = f"{', '.join(counts)} cells a {across}"
        if name == "velocity":
            limit, passed = f"at least {LEAST_ORDER}", order >= LEAST_ORDER
            rows.append(Row(f"order of the {name}", resolution, f"{order:.2f}", "2", "", limit, passed))
        else:
            rows.append(Row(f"order of the {name}", resolution, f"{order:.2f}"))
        rows.append(Row(f"{name}, L2", f"{counts[-1]} cells a {across}", "", "exact", f"{100 * values[-1]:.2g}%"))
        panel.loglog(cells, values, "o-", label=name)
    panel.loglog(cells, [0.6 * errors["velocity"][0] * (cells[0] / n) ** 2 for n in cells], "k:", label="second order")
    panel.set_xticks(cells, counts)
    panel.set_xticks([], minor=True)
    return rows, figure


def taylor_green_2d(rheon: Rheon) -> Outcome:
    """Taylor (1923). The error is that of the vortex, without the uniform flow that carries it."""
    cells, errors = [16, 32, 64, 128], []
    for n in cells:
        run = rheon.run("taylor-green-2d", f"domain.cells=[{n}, {n}]", f"time.dt={(2 / n) ** 2 / 4}", variant=n)
        frame = run.frame("vortex")
        x, y = np.pi * (frame.x - 0.5 * frame.time), np.pi * frame.y
        decay = np.exp(-2 * np.pi**2 * run.case["flow"]["viscosity"] * frame.time)
        exact = decay * np.stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)], axis=1)
        errors.append(distance(frame.vector("velocity")[:, :2] - [0.5, 0], exact))
    return convergence("2-D Taylor-Green vortex", "side", cells, {"velocity": errors})


def duct(rheon: Rheon) -> Outcome:
    """Boussinesq's series (1868), for a half-width of 1 and an acceleration equal to the viscosity."""
    cells, errors = [8, 16, 32, 64], []
    terms = np.arange(200)[:, None]
    k = (terms + 0.5) * np.pi
    for n in cells:
        dx = 2 / n
        settings = f"domain.size=[2, 2, {dx}]", f"domain.cell_size={dx}", f"time.dt={dx * dx / 20}"
        frame = rheon.run("duct", *settings, variant=n).frame("duct")
        series = (-1) ** terms * 2 / k**3 * np.cos(k * frame.x) * np.cosh(k * frame.y) / np.cosh(k)
        errors.append(distance(frame.fields["velocity_z"], (1 - frame.x**2) / 2 - series.sum(axis=0)))
    return convergence("Square duct", "side", cells, {"velocity": errors})


def tilted_pipe(rheon: Rheon) -> Outcome:
    """Poiseuille's profile, with a peak speed and a dynamic viscosity of 1."""
    radius, axis, grids = 0.4, np.array([4, 1, 0]) / np.sqrt(17), [12, 24, 48]
    errors: dict[str, list[float]] = {"velocity": [], "wall shear stress": []}
    for n in grids:
        frame = rheon.run("tilted-pipe", f"domain.cell_size={1 / n}", f"time.dt={0.1 / n**2}", variant=n).frame("pipe")
        squared = (4 * frame.y - 2 - frame.x) ** 2 / 17 + (frame.z - 0.5) ** 2
        errors["velocity"].append(distance(frame.vector("velocity"), np.outer(1 - squared / radius**2, axis)))
        shear = frame.vector("wall_shear_stress")
        shear = shear[shear.any(axis=1)]
        errors["wall shear stress"].append(distance(shear, np.broadcast_to(2 / radius * axis, shear.shape)))
    return convergence("Tilted pipe", "diameter", [2 * radius * n for n in grids], errors)


def mass(rheon: Rheon) -> Outcome:
    """A brisk oblique flow past a sphere off the grid's symmetries, so that the walls' defects do not cancel."""
    steps, tolerance = 200_000, 1e-5
    run = rheon.run(
        "sphere-array",
        "domain.cells=[16, 16, 16]",
        "body=[{ sphere = { center = [4.83e-4, 5.21e-4, 4.62e-4], radius = 3.1e-4 } }]",
        "flow.precision=f32",
        "flow.reference_velocity=0.02",
        "flow.acceleration=[0.2, 0.07, 0.03]",
        "time.end=",
        "time.steady=",
        f"time.steps={steps}",
        "time.sample_every=0.1",
        variant="mass",
    )
    masses = run.table("history")["mass"]
    drift = float(np.abs(masses / masses[0] - 1).max())
    quantity = f"greatest change in {steps:,} steps, f32"
    return [Row(quantity, run.grid, "", "0", f"{drift:.1e}", f"{tolerance:.0e}", drift <= tolerance)], None


def permeability(rheon: Rheon) -> Outcome:
    """Permeability is a property of the pores alone. Only with a fixed time step does the viscosity change tau."""
    cells, sample = 32, rheon.folder / "sample.npy"
    shapes.write_sample(sample, cells)
    common = f"domain.cells={[cells] * 3}", f"body=[{{ voxels = {{ file = {json.dumps(str(sample))} }} }}]"
    rows = []
    for step, settings in [("fixed", ["time.dt=1e-5"]), ("default", [])]:
        thin, thick = (
            rheon.run("sphere-array", *common, *settings, f"flow.dynamic_viscosity={mu}", variant=f"sample-{step}-{mu}")
            for mu in (1e-3, 0.1)
        )
        quantity = f"k (um^2) at 100 times the viscosity, {step} dt: tau {thick.tau:.3g} against {thin.tau:.3g}"
        result, reference = (1e12 * run.summary["permeability"] for run in (thick, thin))
        rows.append(compare(quantity, thin.grid, result, reference, 1))
    return rows, None


# The slowest come last.
CHECKS: dict[str, Callable[[Rheon], Outcome]] = {
    "taylor-green-2d": taylor_green_2d,
    "duct": duct,
    "tilted-pipe": tilted_pipe,
    "cavity": cavity,
    "mass": mass,
    "permeability": permeability,
    "gaussian": scalars.gaussian,
    "heated-cavity": scalars.heated_cavity,
    "power-law-channel": rheology.power_law,
    "casson-channel": rheology.casson,
    "immersed-cylinder": immersed.fixed_cylinder,
    "towed-cylinder": immersed.towed_cylinder,
    "settling-sphere": immersed.settling_sphere,
    "turntable": tracers.turntable,
    "wake-statistics": averages.wake,
    "womersley": inflow.womersley,
    "turbulent-inflow": inflow.turbulent_inflow,
    "sphere-array": sphere_array,
    "schaefer-turek-2d1": schaefer_turek_2d1,
    "schaefer-turek-2d2": schaefer_turek_2d2,
    "schaefer-turek-3d1z": schaefer_turek_3d1z,
    "f16": lambda rheon: (half.rows(rheon), None),
    "marmousi": marmousi.migrate_and_invert,
    "taylor-green": taylor_green,
}
