"""The benchmarks of speed and quality, each in its own process. Exits with 1 on a missed goal."""

import argparse
import subprocess
import sys
from pathlib import Path

NAMES = [
    *("engines", "features", "studies", "proofs", "memories", "optimisation", "encoder"),
    *("scaling", "threads", "commands", "interrupts", "lab", "exact_links", "restricted"),
    *("annealing", "neurons", "groups", "patterns"),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instances", help="the folder of public instances; see optimisation.py")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    arguments, failed = parser.parse_args(), []
    for name in arguments.only:
        print(f"\n== {name}", flush=True)
        command = [sys.executable, "-u", Path(__file__).with_name(f"{name}.py")]
        if subprocess.run(command + [arguments.instances] * (name == "optimisation")).returncode:
            failed.append(name)
    sys.exit(f"\nMissed a goal, or failed: {', '.join(failed)}" if failed else 0)
