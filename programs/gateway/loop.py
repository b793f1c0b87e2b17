"""The event loop on which all model calls run."""

import asyncio
from functools import cache
from threading import Thread


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """On a thread of its own, since a notebook's loop is already running. One serves the process, as litellm keeps
    its connections by loop."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="decert-gateway", daemon=True).start()
    return loop
