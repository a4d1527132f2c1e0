"""The checks of migration and inversion, on Marmousi-II."""

import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from page import Outcome, Row, at_most
from runs import Array, Rheon, RunFailed
from scipy.ndimage import gaussian_filter, gaussian_laplace

SHAPE = (500, 174)
SPACING = 20
WATER = 22
SURVEY = [
    "source=[{ from = [400, 40], to = [9600, 40], count = 12, ricker = 7 }]",
    "receiver=[{ from = [0, 40], to = [9980, 40], count = 250 }]",
    "time.end=4",
]


def model(name: str) -> tuple[Array, list[str]]:
    """Its values, and the settings that give a case those."""
    path = Path(os.environ.get("RHEON_TEST_DATA", ""), f"marmousi/marmousi_II_{name}.vp").resolve()
    if not path.exists():
        raise RunFailed(f"there is no {path}; RHEON_TEST_DATA names the folder that holds marmousi/")
    file = f'{{ file = "{path}", shape = {list(SHAPE)}, order = "depth-fastest" }}'
    domain = f"domain={{ size = {[SPACING * count for count in SHAPE]}, cell_size = {SPACING} }}"
    return np.fromfile(path, "<f4").reshape(SHAPE), [domain, f"wave.vp={file}"]


def migrate_and_invert(rheon: Rheon) -> Outcome:
    (truth, in_truth), (start, in_start) = model("marine"), model("smooth2")
    shots = rheon.run("seismic-shots", *in_truth, *SURVEY, variant="marmousi").folder / "shots.sgy"
    common = [*in_start, f'wave.observed="{shots}"', "survey.ricker=7", f"wave.mask='y >= {WATER * SPACING}'"]
    # This keeps the travel times. The starting model is about 1% too fast, and puts the reflectors 50 m too deep.
    smoothed, path = 1 / gaussian_filter(1 / truth, 5), rheon.folder / "marmousi-smoothed.npy"
    smoothed[:, :WATER] = truth[:, :WATER]
    np.save(path, smoothed)
    migration = rheon.run("seismic-migration", *common, f'wave.vp="{path}"', variant="marmousi")
    image = np.load(migration.folder / "image.npy")
    bands = "inversion={ frequencies = [3.5, 6, 10], iterations = 8, vp = [1450, 4800] }"
    inversion = rheon.run("seismic-inversion", *common, bands, variant="marmousi")
    found, summary = np.load(inversion.folder / "vp.npy"), inversion.summary

    # What the source's band can show of the steps in speed.
    reflectivity = -gaussian_laplace(gaussian_filter(np.log(truth), 1, order=(0, 1)), 2)
    likeness = np.corrcoef(image[:, 2 * WATER :].ravel(), reflectivity[:, 2 * WATER :].ravel())[0, 1]
    error = float(np.linalg.norm(found - truth) / np.linalg.norm(start - truth))
    steps = f"{summary['iterations']} iterations"
    rows = [
        Row(
            "the image's correlation with the reflectivity",
            "12 shots",
            f"{likeness:.2f}",
            tolerance="over 0.4",
            passed=likeness > 0.4,
        ),
        at_most("misfit, over the smooth model's", steps, summary["misfit"] / summary["first_misfit"], 0.1),
        at_most("error in vp, over the smooth model's", steps, error, 0.95),
    ]

    figure = Figure(figsize=(10, 4.8), layout="constrained")
    clip = np.percentile(np.abs(image), 99)
    speeds, signed = {"vmin": 1500, "vmax": 4700}, {"vmin": -clip, "vmax": clip, "cmap": "gray"}
    pictures = [
        ("Marmousi-II", truth, speeds),
        ("start of the inversion", start, speeds),
        ("migrated", image, signed),
        ("inverted", found, speeds),
    ]
    for number, (title, values, colours) in enumerate(pictures):
        panel = figure.add_subplot(2, 2, number + 1, title=title, xlabel="x (km)", ylabel="depth (km)")
        panel.imshow(values.T, extent=(0, 10, 3.48, 0), **colours)
    return rows, figure
