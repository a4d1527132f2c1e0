"""The check of tracers."""

import numpy as np
from page import Outcome, at_most
from runs import Rheon


def turntable(rheon: Rheon) -> Outcome:
    """Four ranks share the dish, so each tracer changes hands at least twenty times."""
    run = rheon.run("turntable", ranks=4)
    ids, places = zip(*run.points("paths"), strict=True)
    count = run.case["tracer"][0]["count"]
    strays = sum(not np.array_equal(own, np.arange(count)) for own in ids)
    drift = np.inf if strays else np.abs(np.linalg.norm(places, axis=2) / np.linalg.norm(places[0], axis=1) - 1).max()
    return [
        at_most("greatest change of a radius in ten turns", run.grid, 100 * drift, 0.1, "%"),
        at_most(f"frames of {len(ids)} in which one of {count:,} is lost or doubled", "4 ranks", strays, 0),
    ], None
