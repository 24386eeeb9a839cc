"""MongoDB as a destination.

A single server has no transactions. So each write is one that can safely be repeated, and a replacement is
built in another collection, which then takes the name of the old one.
"""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import bson
from bson import ObjectId
from pymongo import MongoClient, errors
from pymongo.collection import Collection

from scrapy_tidy.delivery.databases.address import CONNECT_SECONDS
from scrapy_tidy.delivery.databases.base import Database, Judge, NoSuchTableError
from scrapy_tidy.delivery.databases.documents import to_document, to_record
from scrapy_tidy.delivery.databases.mongodb_writes import (
    RESERVED,
    Document,
    Keys,
    match_for,
    store_foreign,
    store_own,
)
from scrapy_tidy.delivery.databases.names import is_usable, substitute
from scrapy_tidy.delivery.databases.rows import (
    FIRST_SEEN,
    KEY,
    Change,
    Refusal,
    RefusedError,
    store_what_fits,
)
from scrapy_tidy.delivery.databases.scratch import WaitingRows
from scrapy_tidy.errors import OutputError, SettingsError

_OUR_KEY = [KEY]
_DRAFT = "tidy_draft_"
_NO_DOCUMENT: Document = {"_id": {"$in": []}}
# A server that is stopping, or is no longer the primary.
_PASSING_CODES = (91, 189, 10107, 11600, 11602, 13435, 13436)
_DEFAULTS = {
    "serverSelectionTimeoutMS": CONNECT_SECONDS * 500,
    "connectTimeoutMS": CONNECT_SECONDS * 1000,
    "socketTimeoutMS": 600_000,
    # Without it, a single server confirms writes that a crash would still lose.
    "journal": "true",
}


class MongoDatabase(Database):
    """A collection is ours if it has a unique index on our key."""

    def __init__(self, uri: str, **options: Any) -> None:
        super().__init__(uri, **options)
        logging.getLogger("pymongo").setLevel(logging.WARNING)  # Below that, it logs every command.
        self._client: MongoClient[Document] | None = None
        if any(character in self._address.database for character in ' ."$\\/\0'):
            raise SettingsError(f"{self.name}: a database's name can't have a space, or any of . \" $ \\ /")

    def connect(self) -> None:
        def check() -> None:
            collection = self._collection(self._main_table)
            self._keys_of(collection)
            collection.update_one(_NO_DOCUMENT, {"$unset": {KEY: ""}})

        self._attempt(check, patient=False)

    def has_identities(self, table: str) -> bool:
        return self._attempt(lambda: self._keys_of(self._collection(table))) in ([], [_OUR_KEY])

    def close(self) -> None:
        if self._client:
            self._client.close()
        super().close()

    def _upsert(
        self, changes: Mapping[str, Sequence[Change]], remove: Mapping[str, Sequence[str]]
    ) -> list[Refusal]:
        def work() -> list[Refusal]:
            refusals = []
            with self._ledger:
                for name in {**remove, **changes}:
                    collection = self._collection(name)
                    keys = self._keys_of(collection) or _make(collection)
                    self._remove(collection, keys, remove.get(name, ()))
                    if name in changes:
                        refusals += store_what_fits(changes[name], partial(self._store, collection, keys, {}))
            return refusals

        return self._attempt(work)

    def _missing(self, changes: Mapping[str, Sequence[Change]]) -> list[Change]:
        def work() -> list[Change]:
            missing: list[Change] = []
            for name, some in changes.items():
                collection = self._collection(name)
                keys = self._keys_of(collection)
                if keys in ([], [_OUR_KEY]):
                    stored = set(collection.distinct(KEY, {KEY: {"$in": [each.identity for each in some]}}))
                    missing += [each for each in some if each.identity not in stored]
                else:
                    missing += [each for each in some if _lacks(collection, keys, each)]
            return missing

        return self._attempt(work)

    def _replace(self, tables: Sequence[str], waiting: WaitingRows, judge: Judge) -> list[Refusal]:
        def work() -> list[Refusal]:
            drafts, refusals = {}, []
            try:
                for name in tables:
                    old = self._collection(name)
                    drafts[name] = draft = _new_draft(old)
                    keys = self._keys_of(old) or _make(draft)
                    count, refused = 0, []
                    for changes in waiting.batches(name):
                        count += len(changes)
                        store = partial(self._store, draft, keys, _first_times(old, keys, changes))
                        refused += store_what_fits(changes, store)
                    judge(name, count, refused)
                    refusals += refused
                for name, draft in drafts.items():
                    # Had another run cleared it away, the next write would have made it anew, without a mark.
                    if _DRAFT not in draft.index_information():
                        raise OutputError(f"{self.name}: another run is replacing {name} too.")
                    draft.drop_index(_DRAFT)
                    draft.rename(self._collection(name).name, dropTarget=True)
            except OutputError:
                for draft in drafts.values():
                    draft.drop()
                raise
            return refusals

        return self._attempt(work)

    def _table_names(self) -> list[str]:
        names = self._collection(self._main_table).database.list_collection_names()
        return sorted(name for name in names if not name.startswith((_DRAFT, "system.")))

    def _read(self, table: str, *, with_key: bool = False) -> Iterator[dict[str, Any]]:
        collection = self._collection(table)
        if collection.name not in self._table_names():
            raise NoSuchTableError
        bookkeeping = ["_id"] if with_key else RESERVED
        hidden = dict.fromkeys(bookkeeping, False) if self._keys_of(collection) == [_OUR_KEY] else None
        with collection.find({}, hidden) as documents:
            yield from map(to_record, documents)

    def _attempt[T](self, work: Callable[[], T], *, patient: bool = True) -> T:
        return self._address.attempt(work, _may_pass, patient=patient)

    def _collection(self, name: str) -> Collection[Document]:
        address = self._address
        if not self._client:  # Making one may look up the host's name.
            given = set(map(str.lower, address.options))
            options = {key: value for key, value in _DEFAULTS.items() if key.lower() not in given}
            query = urlencode({**options, **address.options})
            self._client = MongoClient(
                f"{address.scheme}://{address.hosts}/{quote(address.database)}?{query}",
                username=address.user,
                password=address.password,
                datetime_conversion="DATETIME_AUTO",
            )
        is_plain = is_usable(name) and "$" not in name and all(name.split("."))
        return self._client[address.database][name if is_plain else substitute(name)]

    @staticmethod
    def _keys_of(collection: Collection[Document]) -> Keys:
        """The fields of each unique index, or of ours alone. No keys means no collection."""
        keys = [
            list(index["key"])
            for index in collection.list_indexes()
            if index["name"] == "_id_" or (index.get("unique") and "partialFilterExpression" not in index)
        ]
        return [_OUR_KEY] if _OUR_KEY in keys else keys

    def _store(
        self, collection: Collection[Document], keys: Keys, first_times: Document, changes: Sequence[Change]
    ) -> None:
        try:
            if keys == [_OUR_KEY]:
                store_own(collection, changes, first_times)
            else:
                matches = store_foreign(collection, keys, changes)
                self._ledger.put(collection.name, ((key, bson.encode(each)) for key, each in matches.items()))
        except errors.DocumentTooLarge:
            raise RefusedError("the record is over MongoDB's limit of 16 MB") from None
        except errors.BulkWriteError as error:
            if _may_pass(error) or not error.details["writeErrors"]:
                raise errors.AutoReconnect("the server didn't confirm the write") from None
            raise RefusedError(
                self._address.cause(Exception(error.details["writeErrors"][0]["errmsg"]))
            ) from None

    def _remove(self, collection: Collection[Document], keys: Keys, identities: Sequence[str]) -> None:
        if keys != [_OUR_KEY]:
            for identity in identities:
                if match := self._ledger.release(collection.name, identity):
                    collection.delete_one(bson.decode(match))
        elif identities:
            collection.delete_many({KEY: {"$in": list(identities)}})


def _may_pass(error: Exception) -> bool:
    codes = [getattr(error, "code", None)]
    if isinstance(error, errors.BulkWriteError):
        codes = [each["code"] for each in error.details["writeErrors"]]
    return isinstance(error, errors.ConnectionFailure) or any(code in _PASSING_CODES for code in codes)


def _lacks(collection: Collection[Document], keys: Keys, change: Change) -> bool:
    try:
        return (
            collection.find_one(match_for(keys, to_document(change.record), change.identity), ["_id"]) is None
        )
    except RefusedError, errors.DocumentTooLarge:  # The collection won't take the record at all.
        return False


def _make(collection: Collection[Document]) -> Keys:
    """The server makes the collection and its index in one step, so other workers see both or neither."""
    collection.create_index(KEY, unique=True)
    return [_OUR_KEY]


def _new_draft(old: Collection[Document]) -> Collection[Document]:
    """An empty collection with the old one's options and indexes. Drafts of killed runs are dropped."""
    database, prefix = old.database, f"{_DRAFT}{substitute(old.name)}_"
    for name in database.list_collection_names():
        if name.startswith(prefix):
            database.drop_collection(name)
    draft = database.create_collection(f"{prefix}{ObjectId()}", **old.options())
    indexes = [dict(index) for index in old.list_indexes() if index["name"] != "_id_"]
    mark = {"name": _DRAFT, "key": {_DRAFT: 1}, "sparse": True}
    database.command("createIndexes", draft.name, indexes=[*indexes, mark])
    return draft


def _first_times(old: Collection[Document], keys: Keys, changes: Sequence[Change]) -> Document:
    """A record that comes back keeps the time at which it was first seen."""
    if keys != [_OUR_KEY]:
        return {}
    found = old.find({KEY: {"$in": [change.identity for change in changes]}}, [KEY, FIRST_SEEN])
    return {document[KEY]: document[FIRST_SEEN] for document in found if FIRST_SEEN in document}
