"""What `neurosim lab` does, given its parsed arguments."""

import argparse
import importlib.util
import signal

from neurosim.cli import file_options
from neurosim.files.patterns import load
from neurosim.files.wording import COMMAND_LINE, worded_for
from neurosim.lab import drawings
from neurosim.lab.recall import Settings, warm_up
from neurosim.memory.examples import EXAMPLES


def run(arguments: argparse.Namespace) -> None:
    if not importlib.util.find_spec("panel"):
        raise ValueError(
            'the lab needs an extra. In your clone of neurosim, run: pip install ".[lab]"\n'
            "Install by path, as the neurosim on PyPI is an unrelated project"
        )
    patterns, options = None, file_options(arguments)
    if arguments.patterns or options != {"invert": False}:
        with worded_for(COMMAND_LINE._replace(pixels=drawings.SUGGESTED_PIXELS)):
            found = load(arguments.patterns or EXAMPLES, **options)
        patterns = drawings.fitted(found.values)
        print(found.description)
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
