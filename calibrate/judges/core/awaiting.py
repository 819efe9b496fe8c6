"""Lets a judge be `async`, also where an event loop is already running, as in a notebook.

Coroutines run on a loop of their own, in another thread. It lasts as long as the process, since a client that the judge
keeps from one call to the next is tied to the loop on which it was first used.
"""

import inspect
import threading
from collections.abc import Awaitable
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_starting = threading.Lock()


def awaited(returned: Any) -> Any:
    """Waits for what an `async` function returned. Anything else is returned as it is."""
    if not inspect.isawaitable(returned):
        return returned
    import asyncio

    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(_without_exit(returned), loop).result()


@cache
def _loop() -> "AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="async judges", daemon=True).start()
    return loop


async def _without_exit(returned: Awaitable[Any]) -> Any:
    """An exit would stop the loop, and every later call would wait for ever."""
    try:
        return await returned
    except SystemExit as error:
        raise RuntimeError("the judge tried to exit") from error
