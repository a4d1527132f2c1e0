"""Start the programs that are timed."""

import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple


class CommandError(Exception):
    """Its message is the command's log."""


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []


def call(command: list[str], watch: Callable[[str], None] = lambda _: None) -> Any:
    """The JSON that a command prints. `watch` gets each line of its log as it comes."""
    log = []
    with tempfile.TemporaryFile() as printed:
        with subprocess.Popen(command, stdout=printed, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr or ():
                watch(line)
                log.append(line)
        if process.returncode != 0:
            raise CommandError(f"{''.join(log)}`{shlex.join(command)}` failed with status {process.returncode}")
        printed.seek(0)
        return json.load(printed)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


# A child's peak starts at its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6])
sys.exit(status)
"""


def cost(command: list[str]) -> Cost:
    return Cost(*call([sys.executable, "-S", "-c", METER, *command]))
