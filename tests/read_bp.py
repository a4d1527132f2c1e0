"""Prints every step of a BP5 file as JSON, through ADIOS2's own reader."""

import json
import sys

import adios2

with adios2.Stream(sys.argv[1], "r") as stream:
    steps = [{name: stream.read(name).tolist() for name in stream.available_variables()} for _ in stream.steps()]
json.dump(steps, sys.stdout)
