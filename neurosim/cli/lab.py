"""What `neurosim lab` does, given its parsed arguments."""

import argparse
import importlib.util
import signal

from neurosim.lab import drawings
from neurosim.lab.recall import Settings, warm_up
from neurosim.memory.readers import EXAMPLES


def run(arguments: argparse.Namespace) -> None:
    if not importlib.util.find_spec("panel"):
        raise ValueError(
            'the lab needs an extra. In your clone of neurosim, run: pip install ".[lab]"\n'
            "Install by path, as the neurosim on PyPI is an unrelated project"
        )
    patterns = None
    if arguments.patterns or arguments.shape:
        patterns = drawings.read(arguments.patterns or EXAMPLES, arguments.shape)
    settings = Settings.opening(patterns)

    from neurosim.lab import server

    with server.reserve(arguments.port) as reservation:
        port = reservation.getsockname()[1]
        print("Warming up the engine...", flush=True)
        warm_up(settings)
        server.page(settings)
    lab = server.start(settings, port)
    loop = lab.io_loop.asyncio_loop
    signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(loop.stop))
    print(f"The lab is at http://{server.LOOPBACK}:{port}/ (Ctrl-C stops it)", flush=True)
    if not arguments.no_browser:
        lab.io_loop.add_callback(lab.show, "/")
    lab.io_loop.start()
    lab.stop()
    print("The lab has stopped.")
