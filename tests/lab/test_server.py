"""What the lab's server prints."""

import subprocess
import sys

FAILED_TASKS = """
import asyncio
from tornado.websocket import WebSocketClosedError
from neurosim.lab import server

async def fail(error):
    raise error

with server.reserve(0) as held:
    port = held.getsockname()[1]
loop = server.start(None, port).io_loop.asyncio_loop
for error in (WebSocketClosedError(), KeyError("a real fault")):
    loop.create_task(fail(error))
loop.run_until_complete(asyncio.sleep(0.01))
"""


def test_a_tab_that_closes_prints_nothing_but_a_fault_does():
    command = [sys.executable, "-c", FAILED_TASKS]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "a real fault" in printed
    assert "WebSocketClosedError" not in printed
