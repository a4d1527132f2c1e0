"""Start the programs that are timed."""

import json
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any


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
