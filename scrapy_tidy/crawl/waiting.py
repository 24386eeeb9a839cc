"""Waiting without blocking the crawl, under asyncio or under a reactor without it."""

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy.utils.asyncio import is_asyncio_available
from twisted.internet.task import deferLater
from twisted.internet.threads import deferToThread


async def run_in_thread[T](function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    if is_asyncio_available():
        return await asyncio.to_thread(function, *args, **kwargs)
    result: T = await deferToThread(function, *args, **kwargs)
    return result


async def sleep(seconds: float) -> None:
    if is_asyncio_available():
        await asyncio.sleep(seconds)
    else:
        from twisted.internet import reactor

        await deferLater(reactor, seconds)
