"""Storing one batch in a MongoDB collection. Each function can safely be called again after an error."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import bson
from bson import ObjectId
from pymongo import ReadPreference, UpdateMany, UpdateOne, errors
from pymongo.collection import Collection

from scrapy_tidy.delivery.databases.documents import escaped, to_document
from scrapy_tidy.delivery.databases.rows import FIRST_SEEN, KEY, LAST_SEEN, TIMES, Change
from scrapy_tidy.formats.records import exact_value

Document = dict[str, Any]
Keys = list[list[str]]  # the fields of each unique index

RESERVED = ("_id", KEY)


class _Write(NamedTuple):
    identity: str
    document: Document
    cleared: tuple[str, ...]


def store_own(
    collection: Collection[Document], changes: Sequence[Change], first_times: Mapping[str, datetime]
) -> None:
    """In a collection that we made. `first_times` are by identity, for records that a replaced one had.

    An upsert takes the server five times as long as an insert or a new time, so it is the last resort.
    """
    now = datetime.now(UTC)
    writes = [_Write(each.identity, _own_document(each.record), each.cleared) for each in changes]
    stored = _compare_with_stored(collection, writes)
    if not stored:
        # The upserts see to a repeated identity, another worker's row, or the cause of a refusal.
        with suppress(errors.BulkWriteError):
            collection.insert_many(
                {KEY: identity, **document, FIRST_SEEN: first_times.get(identity, now), LAST_SEEN: now}
                for identity, document, _ in writes
            )
            return
    if unchanged := [identity for identity, is_same in stored.items() if is_same]:
        # An error of the bulk form tells whether a document is at fault.
        collection.bulk_write([UpdateMany({KEY: {"$in": unchanged}}, {"$set": {LAST_SEEN: now}})])
    if upserts := [
        _upsert(
            {KEY: identity},
            document | {LAST_SEEN: now},
            cleared,
            {FIRST_SEEN: first_times.get(identity, now)},
        )
        for identity, document, cleared in writes
        if not stored.get(identity)
    ]:
        collection.bulk_write(upserts)


def store_foreign(
    collection: Collection[Document], keys: Keys, changes: Sequence[Change]
) -> dict[str, Document]:
    """In someone else's collection. Returns what finds each document, by identity."""
    upserts, matches = [], {}
    for _, identity, record, cleared in changes:
        document = to_document(record)
        matches[identity] = match_for(keys, document, identity)
        upserts.append(_upsert(matches[identity], document, cleared, {}))
    collection.bulk_write(upserts)
    return matches


def match_for(keys: Keys, document: Document, identity: str) -> Document:
    """What finds a document in someone else's collection: its first key that the document has all of."""
    if document.get("_id") is None:
        document.pop("_id", None)
    for key in keys:
        values = {path: exact_value(document, path) for path in key}
        if None not in values.values():
            # With $eq, a scraped dict is a value and never an operator.
            return {path: {"$eq": value} for path, value in values.items()}
    return {"_id": ObjectId(identity[:24])}


def _own_document(record: dict[str, Any]) -> Document:
    """A record from another collection of ours leaves its times behind."""
    document = to_document(record, RESERVED)
    for name in TIMES:
        document.pop(name, None)
    return document


def _compare_with_stored(collection: Collection[Document], writes: Sequence[_Write]) -> dict[str, bool]:
    """For each identity that is stored already: whether the batch would leave its values as they are."""
    counts = Counter(each.identity for each in writes)
    by_identity = {each.identity: each for each in writes}
    primary = collection.with_options(read_preference=ReadPreference.PRIMARY)  # A secondary may be behind.
    with primary.find({KEY: {"$in": list(counts)}}) as found:
        return {old[KEY]: counts[old[KEY]] == 1 and _is_stored(by_identity[old[KEY]], old) for old in found}


def _is_stored(write: _Write, old: Document) -> bool:
    if not (old.keys() >= write.document.keys() and old.keys().isdisjoint(_names_to_unset(write.cleared))):
        return False
    # As BSON, since to Python 1, 1.0 and True are equal.
    return bson.encode({name: old[name] for name in write.document}) == bson.encode(write.document)


@lru_cache(maxsize=256)
def _names_to_unset(cleared: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(escaped(field) for field in cleared if field not in (*TIMES, *RESERVED))


def _upsert(match: Document, document: Document, cleared: tuple[str, ...], if_new: Document) -> UpdateOne:
    return UpdateOne(match, _update(document, _names_to_unset(cleared), if_new), upsert=True)


def _update(document: Document, cleared: Sequence[str], if_new: Document) -> Document | list[Document]:
    if not any("." in name or name[:1] in "$" for name in (*document, *cleared)):
        return {"$set": document, "$unset": dict.fromkeys(cleared, ""), "$setOnInsert": if_new}
    # To $set, a dot means a nested field, and a dollar sign an operator. This slower form takes any name.
    result: Document = {"$mergeObjects": [{"$literal": if_new}, "$$ROOT", {"$literal": document}]}
    if cleared:
        is_kept = {"$not": {"$in": ["$$this.k", {"$literal": list(cleared)}]}}
        result = {"$arrayToObject": {"$filter": {"input": {"$objectToArray": result}, "cond": is_kept}}}
    return [{"$replaceWith": result}]
