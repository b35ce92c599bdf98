"""Measures a child process."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

ASKANCE = [sys.executable, "-m", "askance.cli"]


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    megabytes: float
    output: str


def measure(command, environment=None, cwd=None):
    started = time.perf_counter()
    with subprocess.Popen(
        [str(part) for part in command],
        env=os.environ | (environment or {}),
        cwd=cwd,
        stdout=subprocess.PIPE,
        text=True,
    ) as child:
        output = child.stdout.read()
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{command} ended with {child.returncode}:\n{output}")
    wall = time.perf_counter() - started
    return Usage(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output)
