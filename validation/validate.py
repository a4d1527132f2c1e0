"""Runs the cases in cases/, compares them with references, and updates docs/validation.md."""

import argparse
import shutil
import sys
import time
from pathlib import Path

import page
from checks import CHECKS
from runs import ROOT, Rheon, RunFailed


def validate(rheon: Rheon, names: list[str]) -> list[str]:
    """Runs these checks, records each as it ends, and returns those that failed."""
    failed = []
    for name in names:
        start = time.monotonic()
        try:
            rows, figure = CHECKS[name](rheon)
        except RunFailed as error:
            print(f"{name}: {error}", file=sys.stderr)
            rows, figure = [page.Row("the run failed", passed=False)], None
        page.update(name, rows, figure, order=list(CHECKS))
        print(*(row.markdown(name) for row in rows), sep="\n", flush=True)
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
        if not all(row.passed for row in rows):
            failed.append(name)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./x validate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(CHECKS)}; by default all")
    parser.add_argument("--rheon", default="rheon", metavar="PATH", help="the binary; by default from PATH")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in CHECKS:
            parser.error(f"there is no check called `{name}`; the checks are {', '.join(CHECKS)}")
    binary = shutil.which(arguments.rheon)
    if binary is None:
        parser.error(f"cannot run `{arguments.rheon}`; build it with `./x build`, or name it with --rheon")

    failed = validate(Rheon(Path(binary), ROOT / "target/validation"), arguments.names or list(CHECKS))
    print(f"failed: {', '.join(failed)}" if failed else "every check passed", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
