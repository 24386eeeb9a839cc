"""Digests of values, and a compact index of them."""

from hashlib import blake2b

import orjson

from scrapy_tidy.formats.plain import to_json

DIGEST_SIZE = 16

_HASH = blake2b(digest_size=DIGEST_SIZE)
_NUMBER_SIZE = 4
_SLOT_SIZE = DIGEST_SIZE + _NUMBER_SIZE
_LONGEST_BUCKET = 64 * _SLOT_SIZE
_FIRST_BUCKETS = 256
_GROWTH = 8


def digest(data: bytes) -> bytes:
    state = _HASH.copy()  # quicker than making one
    state.update(data)
    return state.digest()


def canonical_json(value: object) -> bytes:
    """JSON to compare by. It needs none of the escapes that a file does."""
    try:
        return orjson.dumps(value, None, orjson.OPT_PASSTHROUGH_DATACLASS)
    except TypeError:
        return to_json(value)


class Index:
    """Maps each digest to a few 32-bit numbers. It is packed: a dict would take five times the memory."""

    def __init__(self, state: bytes = b"") -> None:
        self._fill([state], max(_FIRST_BUCKETS, len(state) * _GROWTH // _LONGEST_BUCKET))

    def find(self, key: bytes) -> list[int]:
        """The key's numbers, in the order in which they were added."""
        bucket, numbers = self._buckets[hash(key) % self._count], []
        at = bucket.find(key)
        while at >= 0:
            numbers.append(int.from_bytes(bucket[at + DIGEST_SIZE : at + _SLOT_SIZE]))
            at = bucket.find(key, at + _SLOT_SIZE)
        return numbers

    def add(self, key: bytes, number: int = 0, *, if_new: bool = False) -> bool:
        """Whether it was added."""
        bucket = self._buckets[hash(key) % self._count]
        if if_new and bucket.find(key) >= 0:
            return False
        bucket += key + number.to_bytes(_NUMBER_SIZE)
        if len(bucket) > _LONGEST_BUCKET:
            self._fill(self._buckets, self._count * _GROWTH)
        return True

    def state(self) -> bytes:
        return b"".join(self._buckets)

    def _fill(self, sources: list[bytes] | list[bytearray], count: int) -> None:
        buckets = [bytearray() for _ in range(count)]
        while sources:
            slots = bytes(sources.pop())
            for at in range(0, len(slots), _SLOT_SIZE):
                buckets[hash(slots[at : at + DIGEST_SIZE]) % count] += slots[at : at + _SLOT_SIZE]
        self._buckets: list[bytearray] = buckets
        self._count = count
