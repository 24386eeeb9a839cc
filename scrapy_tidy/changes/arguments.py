"""A spider's arguments. Other ones may choose another part of a site, and so prove nothing gone."""

from collections.abc import Collection, Mapping, Set
from hashlib import pbkdf2_hmac
from typing import Any

import orjson

from scrapy_tidy.formats.plain import to_json, well_formed

_JOB_ID = "_job"  # scrapyd gives each run its own
_ROUNDS = 100_000


class Arguments:
    """Any value may be a password, so only a slow hash of each is kept. `salt` is the spider's name."""

    def __init__(self, given: Mapping[str, Any], ignored: Collection[str] = (), salt: str = "") -> None:
        self._ignored = {_JOB_ID, *ignored}
        self._hashes = {
            well_formed(name): _hash(given[name], f"{salt} {name}")
            for name in sorted(given.keys() - self._ignored)
        }
        self.json = to_json(self._hashes).decode() if self._hashes else None  # for the baseline

    def differing(self, json: str | None) -> tuple[str, ...]:
        """The names of those in which another run differs from this one, by that run's `json`."""
        theirs = orjson.loads(json or "{}")
        names = {name for name, _ in self._hashes.items() ^ theirs.items()}
        return tuple(sorted(names - self._ignored))


def _hash(value: Any, salt: str) -> str:
    # A script can pass any object. The order of a set differs from one process to the next.
    text = str(sorted(map(repr, value)) if isinstance(value, Set) else value)
    return pbkdf2_hmac("sha256", ascii(text).encode(), ascii(salt).encode(), _ROUNDS, 12).hex()
