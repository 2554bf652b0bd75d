"""How long Ctrl-C can be kept waiting, in every long call, on large inputs.

    python benchmarks/interrupts.py [NAME ...]

Each call runs in a child process, which gets SIGINT fifty times a second. The child notes when it
hears each one, so the longest silence is the worst wait, wherever in the call it falls. If the call
is still going after some seconds, the child lets a signal stop it, and that is timed too.
"""

import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import timing

GOAL, PATIENCE, SIGNALS_PER_SECOND = 1, 8, 50

PRELUDE = """
import numpy as np
from scipy import sparse
import neurosim as ns
import neurosim.boltzmann, neurosim.problems
for name in ns.__all__:
    getattr(ns, name)
rng = np.random.default_rng(0)
def signs(*shape):
    return 2 * rng.integers(2, size=shape, dtype=np.int8) - 1
def glass(size):
    half = np.triu(rng.normal(size=(size, size)), 1) / size**0.5
    return ns.Network(half + half.T)
def edges(size, count):
    return rng.integers(size, size=(2, count))
def graph(size, degree):
    count = size * degree // 2
    half = sparse.coo_array((signs(count), edges(size, count)), (size, size))
    half = sparse.triu(half, 1)
    return half + half.T
def warm(network, until, **options):
    return ns.simulate(network, "random", temperature=2, until=until, seed=0, **options)
"""
LONG_RUN = "run = warm(ns.hebb(signs(3, 60)), 600_000)"  # 18 million flips
WIDE_RUN = "run = warm(glass(4000), 600)"
CASES = {  # what to prepare, and the call
    "simulate, dense": ("net = glass(4000)", "warm(net, 1e6, record=())"),
    "simulate, long log": ("net = ns.hebb(signs(3, 60))", "warm(net, 3e6)"),
    "simulate, sparse": ("net = ns.Network(graph(10**6, 30))", "warm(net, 20)"),
    "simulate, a delay per link": (
        "net, delays = glass(4000), rng.random((4000, 4000))",
        "warm(net, 1e3, links=ns.Links(delays))",
    ),
    "simulate, on SimPy": ("net = glass(300)", "warm(net, 3000, engine='simpy')"),
    "simulate, graded": (
        "net = glass(4000)",
        "ns.simulate(net, 'random', neurons=ns.Graded(3, 9, 0), record=())",
    ),
    "simulate, groups and a pathway": (
        "net = glass(4000); chips = ns.Groups(np.arange(4000) % 4, between=ns.Links(1, every=2))",
        "warm(net, 1e6, links=chips, pathways=[ns.Pathway(net.weights)], record=())",
    ),
    "simulate, a dense memory": (
        "net = ns.dense_memory(signs(10**5, 1000))",
        "warm(net, 1e6, record=())",
    ),
    "simulate, held as patterns": ("net = ns.hebb(signs(20, 10**6))", "warm(net, 1e3, record=())"),
    "fixed_points": ("net = glass(34)", "ns.fixed_points(net)"),
    "exact, with delay": (
        "answers = ns.exact(glass(8), clock=ns.Synchronous(0.5), links=ns.Links(2), temperature=1)",
        "answers.stationary()",
    ),
    "learn_restricted": ("x = signs(5000, 784)", "ns.boltzmann.learn_restricted(x, 500)"),
    "run.flips": (WIDE_RUN, "run.flips"),
    "run.trajectory": (LONG_RUN, "run.trajectory"),
    "run.states": (WIDE_RUN, "run.states(np.linspace(0, 600, 120_000))"),
    "run.overlaps": (LONG_RUN, "run.overlaps(signs(3, 60))"),
    "run.samples": ("run = warm(glass(4000), 4000, record=ns.Samples(1))", "run.samples"),
    "run.save": (LONG_RUN, "run.save('run')"),
    "load": ("warm(glass(10_000), 1).save('run')", "ns.load('run')"),
    "blame": ("run = warm(glass(30), 300_000, links=ns.Links(0.1))", "ns.blame(run)"),
    "Network, dense": ("w = glass(10_000).weights", "ns.Network(w).energy(signs(10_000))"),
    "Network, sparse": ("w = graph(10**6, 30)", "ns.Network(w).energy(signs(10**6))"),
    "network.energy": ("net = glass(4000)", "net.energy(signs(2000, 4000))"),
    "hebb": ("x = signs(3000, 30_000)", "ns.hebb(x)"),
    "storkey": ("x = signs(1000, 10_000)", "ns.storkey(x)"),
    "projection": ("x = signs(1000, 10_000)", "ns.projection(x)"),
    "Willshaw": ("x = signs(2000, 10_000)", "ns.Willshaw(x).recall(x)"),
    "OLAM": ("x = signs(1500, 5000)", "ns.OLAM(x).recall(x)"),
    "orthogonalize": ("x = signs(1500, 5000)", "ns.orthogonalize(x)"),
    "capacity": ("", "ns.capacity(ns.hebb, 4000, [0.15], cues=400, jobs=2)"),
    "ensemble": ("net = glass(2000)", "ns.ensemble(net, 'random', runs=10**5, jobs=2)"),
    "ensemble.summary": (
        "many = ns.ensemble(glass(30), 'random', runs=2 * 10**6, until=1)",
        "many.summary()",
    ),
    "sample": ("net = glass(2000)", "ns.sample(net, until=50).correlations"),
    "sweep": (
        "net = glass(1000)",
        "ns.sweep(lambda t, seed: {'E': warm(net, t, record=()).energy}, {'t': [1e6, 2e6]})",
    ),
    "exact.basins": ("net = glass(21)", "ns.exact(net).basins"),
    "exact.stationary": ("net = glass(12)", "ns.exact(net, temperature=1).stationary()"),
    "boltzmann.learn": ("x = signs(50, 300)", "ns.boltzmann.learn(x, hidden=100)"),
    "anneal": ("net = glass(4000)", "ns.anneal(net, sweeps=10**5, jobs=2)"),
    "solve": (
        "x = rng.random((300, 2))",
        "ns.solve(ns.problems.TSP.from_coordinates(x), seconds=100)",
    ),
    "read_patterns": (
        "np.savetxt('x.csv', signs(2000, 4000), '%d', ',')",
        "ns.read_patterns('x.csv')",
    ),
    "MaxCut.read": (
        "np.savetxt('g.txt', np.unique(np.sort(edges(10**6, 10**6).T), axis=0), '%d')",
        "ns.problems.MaxCut.read('g.txt')",
    ),
    "plot.replay": (LONG_RUN, "ns.plot.replay(run)"),
}


class Listener:
    """Keeps the longest silence. Its clock is the processor's, so a busy machine adds nothing."""

    def __init__(self):
        self.began = self.last = time.process_time()
        self.longest, self.place, self.is_stopping = 0, "", False

    def hear(self, _, frame):
        if self.is_stopping:
            return
        if (now := time.process_time()) - self.last > self.longest:
            while frame.f_back and not frame.f_globals.get("__name__", "").startswith("neurosim"):
                frame = frame.f_back
            self.longest = now - self.last
            self.place = f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
        self.last = now
        if now - self.began > PATIENCE:
            self.is_stopping = True
            raise KeyboardInterrupt


def play(name):
    (preparation, call), scope = CASES[name], {}
    exec(PRELUDE + preparation, scope)
    listener = Listener()
    signal.signal(signal.SIGINT, listener.hear)
    print("ready", flush=True)
    try:
        exec(compile(call, name, "exec"), scope)  # as text, it would make the exit status SIGINT
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    ended = time.process_time()
    print(json.dumps([ended - listener.began, listener.longest, ended - listener.last]))
    print(listener.place)


def measure(name):
    """The seconds that the call ran, of its longest silence and of stopping; and where it was."""
    command = [sys.executable, str(Path(__file__).resolve()), "--child", name]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as child,
    ):
        child.stdout.readline()
        while child.poll() is None:
            child.send_signal(signal.SIGINT)
            time.sleep(1 / SIGNALS_PER_SECOND)
        if child.returncode:
            raise SystemExit(f"{name} failed with status {child.returncode}")
        seconds, place = child.stdout.read().splitlines()
    return *json.loads(seconds), place


def main(names):
    timing.print_machine()
    print(f"{'seconds of processor time':28}{'ran':>6}{'silent':>8}{'to stop':>9}  silent before")
    worst = 0
    for name in names or CASES:
        ran, silence, stop, place = measure(name)
        print(f"{name:28}{ran:6.1f}{silence:8.2f}{stop:9.2f}  {place}", flush=True)
        worst = max(worst, silence, stop)
    return timing.verdict(f"Ctrl-C waits at most {worst:.2f} s, against {GOAL}", worst <= GOAL)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        play(sys.argv[2])
    else:
        sys.exit(not main(sys.argv[1:]))
