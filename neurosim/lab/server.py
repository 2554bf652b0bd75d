"""Serves the page to this computer only."""

import socket
from asyncio import AbstractEventLoop
from typing import Any

import panel as pn
from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher, Rule
from tornado.web import ErrorHandler
from tornado.websocket import WebSocketClosedError

from neurosim.lab import recall
from neurosim.lab.components import web_text
from neurosim.lab.news_tab import NewsTab
from neurosim.lab.order_tab import OrderTab
from neurosim.lab.recall import Settings
from neurosim.lab.recall_tab import RecallTab
from neurosim.web import shared

LOOPBACK = "127.0.0.1"


class _Foreign(Matcher):  # type: ignore[misc]
    """Matches requests from another site's page, or for another host name (DNS rebinding)."""

    def __init__(self, hosts: list[str]) -> None:
        self._hosts = hosts

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        own = f"http://{request.host}"
        is_own = request.host in self._hosts and request.headers.get("Origin", own) == own
        return None if is_own else {}


def reserve(port: int) -> socket.socket:
    """Hold the port (any free one, for 0), so that a busy port is refused before compiling."""
    if not 0 <= port <= 65535:
        raise ValueError(f"--port must be from 0 to 65535; got {port}")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise ValueError(
            f"port {port} is in use or not allowed (error {error.errno}). "
            "Choose another, or leave out --port to take a free one"
        ) from None


def page(settings: Settings) -> Any:
    """Each tab of a browser gets a page of its own."""
    template = pn.Template(web_text("page.html"))
    template.add_variable("style", shared("colours.css") + web_text("page.css"))
    template.add_variable("hot_until", recall.HOT_UNTIL)
    tabs = {"recall": RecallTab(settings).parts, "order": OrderTab().parts, "news": NewsTab().parts}
    for prefix, parts in tabs.items():
        for name, part in parts.items():
            template.add_panel(f"{prefix}_{name}", part)
    return template


def _report_unless_tab_closed(loop: AbstractEventLoop, context: dict[str, Any]) -> None:
    """Panel does not wait for what it sends, so a tab may close while an answer is on its way."""
    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)


def start(settings: Settings, port: int) -> Any:
    """A server that answers once its `io_loop` is started."""
    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    server = pn.serve(
        lambda: page(settings),
        address=LOOPBACK,
        port=port,
        websocket_origin=hosts,
        title="neurosim lab",
        location=False,
        show=False,
        start=False,
        verbose=False,
    )
    # Bokeh checks the origin of websockets only, and has no public way to put a route first.
    refusal = Rule(_Foreign(hosts), ErrorHandler, {"status_code": 403})
    server._tornado.wildcard_router.rules.insert(0, refusal)
    server.io_loop.asyncio_loop.set_exception_handler(_report_unless_tab_closed)
    server.start()
    return server
