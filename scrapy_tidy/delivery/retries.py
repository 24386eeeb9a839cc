"""Trying again after a failure that may pass."""

import random
from collections.abc import Callable
from time import sleep

# Pauses of 1, 2, 4... 32 seconds outlast a quota that is refilled every minute.
RETRIES = 6
LONGEST_PAUSE = 300


def may_pass(status: int) -> bool:
    return status in (408, 429) or status >= 500


def retried[T](
    call: Callable[[], T], retry_delay: Callable[[Exception], float | None], retries: int = RETRIES
) -> T:
    """Return `call()`, backing off between tries.

    `retry_delay` gives the seconds to wait at least after an error, or None if the error is final.
    """
    for attempt in range(retries):
        try:
            return call()
        except Exception as error:
            pause = retry_delay(error)
            if pause is None:
                raise
        sleep(min(max(pause, 2**attempt) + random.random(), LONGEST_PAUSE))
    return call()
