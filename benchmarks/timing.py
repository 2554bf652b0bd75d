"""What the benchmarks share. Import it first: it holds the libraries to one thread."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["PYNEST_QUIET"] = "1"


def best_seconds(jobs, repeats=5, clock=time.perf_counter):
    """The least time of each job. They take turns, so a noisy spell does not favour one."""
    times = {name: [] for name in jobs}
    for _ in range(1 + repeats):
        for name, job in jobs.items():
            began = clock()
            job()
            times[name].append(clock() - began)
    return {name: min(taken[1:]) for name, taken in times.items()}  # the first turn compiles


def best_nanoseconds(jobs, steps):
    """The same for one step, such as a wake. `steps` says how many each job takes."""
    return {name: 1e9 * taken / steps[name] for name, taken in best_seconds(jobs).items()}


def peak_megabytes(code):
    """The peak memory of a new process that runs `code`, on Linux."""
    report = "print(next(l.split()[1] for l in open('/proc/self/status') if 'VmHWM' in l))"
    command = [sys.executable, "-c", f"{code}\n{report}"]
    done = subprocess.run(command, capture_output=True, check=True, cwd=Path(__file__).parent)
    return int(done.stdout.split()[-1]) / 1000


def print_machine(threads="one thread"):
    print(f"Python {platform.python_version()} on {platform.machine()}, {threads}\n")


def verdict(finding, is_met):
    print(f"  {finding}: goal {'met' if is_met else 'MISSED'}")
    return is_met
