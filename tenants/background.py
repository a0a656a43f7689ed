"""One event loop a process, so that all its threads share connections and limits per model."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import psycopg
import uvloop
from django.db import InterfaceError, OperationalError, close_old_connections

T = TypeVar("T")

# Django lets psycopg's own error through when it closes a server-side cursor.
DATABASE_DOWN = (OperationalError, InterfaceError, psycopg.OperationalError)
# Set by work that nobody is waiting on. Its `db` calls, which must be safe to repeat, outlast an outage.
patient = ContextVar("patient", default=False)

_starting = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="background", daemon=True).start()
    return loop


@cache
def _database_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(4, "database")


os.register_at_fork(after_in_child=_loop.cache_clear)
os.register_at_fork(after_in_child=_database_threads.cache_clear)


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """From ordinary code, wait for a coroutine. It does not share the caller's transaction."""
    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


async def db(function: Callable[..., T], *args: Any) -> T:
    """From a coroutine, wait for a function that uses the database.

    A cancelled caller still waits for it, so that what follows never races with its commit.
    """
    while True:
        try:
            return await _attempt(function, *args)
        except DATABASE_DOWN:
            if not patient.get():
                raise
            await asyncio.sleep(1)


async def _attempt(function: Callable[..., T], *args: Any) -> T:
    def call() -> T:
        close_old_connections()
        return function(*args)

    future = asyncio.get_running_loop().run_in_executor(_database_threads(), call)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        await asyncio.wait([future])
        raise
