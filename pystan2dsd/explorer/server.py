"""Serving a page to this computer alone, from this process, until Ctrl-C."""

import asyncio
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop

from pystan2dsd.errors import InputError

LOOPBACK = "127.0.0.1"


def serve(make_page: Callable[[Document], object], port: int, open_browser: bool) -> None:
    """With the port 0, the system chooses one that is free."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another --port, or leave it out to get a free one."
        ) from error
    with listener, suppress(KeyboardInterrupt):
        asyncio.run(_serve(make_page, listener, open_browser))


async def _serve(
    make_page: Callable[[Document], object], listener: socket.socket, open_browser: bool
) -> None:
    def fill(document: Document) -> None:
        make_page(document)

    port = listener.getsockname()[1]
    # The page's scripts come from this server, even if the environment tells Bokeh to use the internet.
    settings.resources.set_value("server")
    # Another site that is open in the browser has another origin, so it cannot connect and read the data.
    origins = [f"{LOOPBACK}:{port}", f"localhost:{port}"]
    application = BokehTornado(Application(FunctionHandler(fill)), extra_websocket_origins=origins)
    http = HTTPServer(application)
    listener.setblocking(False)
    http.add_socket(listener)
    BaseServer(IOLoop.current(), application, http).start()
    # An interrupt in the middle of one of Bokeh's tasks would be printed as that task's fault.
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    previous = {
        stop: signal.signal(stop, lambda *_: loop.call_soon_threadsafe(stopped.set))
        for stop in (signal.SIGINT, signal.SIGTERM)
    }
    address = f"http://{LOOPBACK}:{port}/"
    print(f"The explorer is at {address}\nPress Ctrl-C to stop it.", flush=True)
    if open_browser:
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    await stopped.wait()
    for stop, handler in previous.items():
        signal.signal(stop, handler)
