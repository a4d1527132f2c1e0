"""Measure Rheon beside its peers, one thing at a time, and print Markdown tables.

Rates drift from run to run, so trust the ratios, and use an idle machine. The targets are for the default size and
threads. A missed one is reported, and is no error.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import factors
import gas
import output
import search
import selection
import targets
import waves
import whole
from commands import CommandError, call
from features import FEATURES
from rig import Rig
from tables import Table, markdown

DEFAULT_SIZE = 256
ROWS = list(factors.rows(DEFAULT_SIZE))
SECTIONS: dict[str, Callable[[Rig, list[str]], Table]] = {
    "periodic": lambda rig, _: targets.periodic(rig),
    "channel": lambda rig, _: targets.channel(rig),
    "mesh": lambda rig, _: targets.mesh(rig),
    "ranks": lambda rig, _: targets.ranks(rig),
    "output": lambda *_: output.measure(),
    "gas": lambda rig, _: gas.measure(rig),
    "farm": lambda rig, _: gas.measure_farm(rig),
    "search": lambda rig, _: search.measure(rig),
    "select": lambda rig, _: selection.measure(rig),
    "seismic": lambda rig, _: waves.seismic(rig),
    "electromagnetic": lambda rig, _: waves.electromagnetic(rig),
    "commands": lambda rig, rows: whole.measure(rig, [row for row in rows if row in whole.JOBS] or [*whole.JOBS]),
    "factors": lambda rig, rows: factors.measure(rig, [row for row in rows if row in ROWS] or ROWS),
    "features": lambda rig, rows: factors.measure_features(
        rig, [row for row in rows if row in FEATURES] or [*FEATURES]
    ),
}
USUAL_SECTIONS = list(SECTIONS)[:6]
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # pystencils finds a compiled kernel again by its text, which depends on the order of Python's sets.
    "PYTHONHASHSEED": "0",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./x bench", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: the first six)"
    )
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=[*ROWS, *FEATURES, *whole.JOBS],
        default=[],
        metavar="ROW",
        help="only these: %(choices)s",
    )
    parser.add_argument("--no-peers", "--no-lbmpy", dest="peers", action="store_false", help="time Rheon alone")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="on a GPU, lbmpy needs CuPy")
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE, help="cells along each edge (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=2, help="(default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=3, help="of stepping for each rate (default: %(default)s)")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead")
    options = parser.parse_args()
    for section, rows in [("factors", ROWS), ("features", [*FEATURES]), ("commands", [*whole.JOBS])]:
        if set(options.rows) & set(rows) and section not in options.sections:
            options.sections.append(section)
    options.sections = options.sections or USUAL_SECTIONS
    for name in options.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name!r}; choose from {', '.join(SECTIONS)}")
    if min(options.size, options.threads, options.seconds) <= 0:
        parser.error("--size, --threads and --seconds must be positive")
    if not shutil.which("rheon"):
        parser.error("rheon is not on PATH; `./x bench` builds it and puts it there")
    if options.peers and {"periodic", "factors"} & set(options.sections) and not shutil.which("g++"):
        parser.error("lbmpy needs g++; install it, or pass --no-peers")
    return options


def main() -> None:
    options = parse_arguments()
    machine = call(["rheon", "info", "--json"])
    cpu, gpus = machine["cpu"], [gpu["name"] for gpu in machine["gpus"][:1] if options.device == "gpu"]
    os.environ.update(ENVIRONMENT)
    tables = {}
    if not options.json:
        print(*gpus, cpu, f"{options.threads} threads", f"{options.size}^3 cells", "f32", sep=", ")
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(options.device, options.size, options.threads, options.seconds, options.peers, Path(folder))
        for name in options.sections:
            tables[name] = SECTIONS[name](rig, options.rows)
            if not options.json:
                print("\n" + markdown(tables[name]), flush=True)
    if options.json:
        report = {"cpu": cpu, "gpus": gpus, "threads": rig.threads, "size": rig.size, "sections": tables}
        print(json.dumps(report, indent=2))
    if failed := [row[0] for row in tables.get("factors", []) if factors.FAILED in row]:
        sys.exit(f"these rows failed: {', '.join(failed)}")


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
