"""What each feature adds to a case."""

import re

from problem import Problem

FEATURES = {
    "scalar": "box",
    "three-scalars": "box",
    "buoyant-scalar": "box",
    "scalar-in-channel": "channel",
    "rheology": "box",
    "statistics": "box",
    "rare-statistics": "box",
    "tracers": "box",
    "towed-sphere": "box",
    "free-sphere": "box",
    "wall-function": "channel",
    "turbulent-inflow": "channel",
    "waveform": "channel",
}
"""Each with the geometry that it is timed in."""


def scalar(name: str, more: str = "") -> str:
    return f'\n[[scalar]]\nname = "{name}"\ndiffusivity = 0.1\ninitial = "sin(x / 9)"\n{more}'


def added(case: str, problem: Problem) -> str:
    """A case with the problem's feature. A waveform is read from `flow.csv`."""
    edge = problem.grid[0]
    sphere = f"\n[[body]]\nsphere = {{ center = {[edge / 2] * 3}, radius = {edge / 8} }}\n"
    inlet = re.compile(r'(?<=type = "inlet",)')
    match problem.feature:
        case None:
            return case
        case "scalar" | "scalar-in-channel":
            return case + scalar("dye")
        case "three-scalars":
            return case + "".join(scalar(name) for name in ("a", "b", "c"))
        case "buoyant-scalar":
            return case.replace("[flow]", "[flow]\ngravity = [0, 0, -1]") + scalar("heat", "expansion = 1e-4")
        case "rheology":
            return case.replace("viscosity = 0.5", 'rheology = { model = "power_law", consistency = 0.1, index = 0.7 }')
        case "statistics" | "rare-statistics":
            return case + f"\n[statistics]\nevery_steps = {1 if problem.feature == 'statistics' else 16}"
        case "tracers":
            region = f"box = {{ min = [0, 0, 0], max = {list(problem.grid)} }}"
            return case + f'\n[[tracer]]\nname = "dust"\n{region}\ncount = {edge**3 // 16}'
        case "towed-sphere":
            return case + sphere + 'motion = { translation = ["0.5 * t", 0, 0] }'
        case "free-sphere":
            return case + sphere + "density = 2"
        case "wall-function":
            return case.replace("[flow]", "[flow]\nwall_function = true")
        case "turbulent-inflow":
            return inlet.sub(f" turbulence = {{ intensity = 0.05, length = {max(4, edge / 16)} }},", case)
        case "waveform":
            return inlet.sub(' waveform = "flow.csv",', case)
    raise ValueError(f"there is no feature {problem.feature!r}")
