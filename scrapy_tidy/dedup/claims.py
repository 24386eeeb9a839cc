"""Claims: all that `History` needs to know of a record, as bytes that can wait in a journal.

A store has rows of a key and a content digest. Under TIDY_DEDUP_KEYS a record has one key. Under a mode,
several records may share an identity, so each has two: the identity, and one that is its alone. The first
record of a run claims the identity, so that a change shows, and so does a change back. A later one claims
its own key. The key that a record doesn't claim is its twin, which another run may have chosen.
"""

from collections.abc import Iterable

from scrapy_tidy.dedup.digests import Index, digest
from scrapy_tidy.dedup.identity import base_identity
from scrapy_tidy.dedup.keys import Keyed, Keys
from scrapy_tidy.dedup.stores.base import CONTENT_SIZE, KEY_SIZE, ROW_SIZE
from scrapy_tidy.dedup.verdicts import Loaded
from scrapy_tidy.dedup.version_1 import Version1
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Adapter, Record
from scrapy_tidy.settings.options import Options

# A claim's parts. The first two are its row, which was the whole of a claim in release 0.1.0.
KEY, CONTENT, ROW = slice(KEY_SIZE), slice(KEY_SIZE, ROW_SIZE), slice(ROW_SIZE)
TWIN = slice(ROW_SIZE, ROW_SIZE + KEY_SIZE)
STANDING = slice(TWIN.stop, TWIN.stop + 1)

# A record's standing: it has one key; or it is the first of its identity in this run; or a later one.
ONLY, FIRST, LATER = b"o", b"f", b"l"


class ClaimMaker:
    """Makes the claims of one item class. With `version_1`, each ends in the rows that 0.1.0 would store."""

    def __init__(self, options: Options, kind: str, keys: Keys, version_1: Version1 | None) -> None:
        self._options, self._kind, self._keys, self._version_1 = options, kind, keys, version_1
        self.firsts = Index()  # for each identity, a mark of its first record

    def make(
        self,
        keyed: Keyed,
        record: Record,
        page: Page | None,
        adapter: Adapter,
        members: Iterable[Loaded] = (),
    ) -> bytes:
        """A record that stands for the `members` of a group is the first if one of them was."""
        whole = self._digest(record, page, adapter)
        content = whole[:CONTENT_SIZE]
        old = b"".join(self._version_1.rows(record, page, adapter)) if self._version_1 else b""
        found = base_identity(keyed, self._options, self._kind) if keyed.keys else None
        if not found or self._options.dedup_keys:
            key = found[0] if found else whole
            return key + content + key + ONLY + old
        claim = found[0] + content + digest(found[0] + whole) + FIRST + old
        return claim if self._is_first(found[0], _mark(whole), members) else as_later(claim)

    def _digest(self, record: Record, page: Page | None, adapter: Adapter) -> bytes:
        return digest(self._kind.encode() + self._keys.ageless_content(record, page, adapter))

    def _is_first(self, identity: bytes, mark: int, members: Iterable[Loaded]) -> bool:
        if self.firsts.add(identity, mark, if_new=True):
            return True
        [first] = self.firsts.find(identity)
        return first == mark or any(first == _mark(self._digest(*member)) for member in members)


def as_later(claim: bytes) -> bytes:
    """The claim of a FIRST record, if it must leave the identity to another."""
    return claim[TWIN] + claim[CONTENT] + claim[KEY] + LATER + claim[STANDING.stop :]


def revised(old: bytes, new: bytes) -> bytes:
    """The claim for a record's `new` reading, which was made without knowing the records before it."""
    return as_later(new) if (old[STANDING], new[STANDING], old[TWIN]) == (LATER, FIRST, new[KEY]) else new


def old_rows(claim: bytes) -> list[bytes]:
    return [claim[at : at + ROW_SIZE] for at in range(STANDING.stop, len(claim), ROW_SIZE)]


def twin_of(claim: bytes) -> bytes:
    """A job that release 0.1.0 paused has claims without one."""
    return claim[TWIN] or claim[KEY]


def _mark(whole: bytes) -> int:
    return int.from_bytes(whole[:4])
