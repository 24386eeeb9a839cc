"""The table of destinations, and the opening of a target or source: a local path, or a URI.

`import scrapy_tidy` loads this module, so all that is slow to load is imported where it is used.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any, NamedTuple
lazy from pathlib import Path
lazy from shutil import rmtree
lazy from tempfile import mkdtemp
lazy from urllib.parse import quote
lazy from urllib.request import url2pathname

from scrapy_tidy.errors import SettingsError, unknown
from scrapy_tidy.redaction import without_credentials
lazy from scrapy_tidy.delivery.databases.base import Database
lazy from scrapy_tidy.delivery.databases.writer import writing_to
lazy from scrapy_tidy.delivery.service import Service
lazy from scrapy_tidy.formats.base import Writer
lazy from scrapy_tidy.formats.files import STDOUT, check_output, open_output
lazy from scrapy_tidy.formats.readers import read_records
lazy from scrapy_tidy.formats.registry import format_of

Place = str | os.PathLike[str]


class Destination(NamedTuple):
    """What stands behind one URI scheme."""

    adapter: str
    """The class that talks to it, as a path within this package."""

    extra: str | None
    """The extra that installs its client."""

    storage: str
    """The import path of its feed storage for Scrapy."""

    readable: bool = False
    """Whether it can be a source too. Its adapter then has `records()`."""


_SQL, _MONGODB = "databases.sql.SqlDatabase", "databases.mongodb.MongoDatabase"
_DATABASE_STORAGE = "scrapy_tidy.storages.DatabaseStorage"

DESTINATIONS = {
    "gsheets": Destination("gsheets.Sheet", "delivery", "scrapy_tidy.storages.GoogleSheetsStorage"),
    "dropbox": Destination("dropbox.DropboxFile", "delivery", "scrapy_tidy.storages.DropboxStorage"),
    "s3": Destination("s3.S3Object", "delivery", "scrapy_tidy.storages.S3FeedStorage"),
    "apify": Destination("apify.Dataset", "delivery", "scrapy_tidy.storages.ApifyStorage", readable=True),
    "sqlite": Destination(_SQL, None, _DATABASE_STORAGE, readable=True),
    "postgresql": Destination(_SQL, "postgresql", _DATABASE_STORAGE, readable=True),
    "postgres": Destination(_SQL, "postgresql", _DATABASE_STORAGE, readable=True),
    "mysql": Destination(_SQL, "mysql", _DATABASE_STORAGE, readable=True),
    "mariadb": Destination(_SQL, "mysql", _DATABASE_STORAGE, readable=True),
    "mongodb": Destination(_MONGODB, "mongodb", _DATABASE_STORAGE, readable=True),
    "mongodb+srv": Destination(_MONGODB, "mongodb", _DATABASE_STORAGE, readable=True),
}
FEED_STORAGES = {scheme: entry.storage for scheme, entry in DESTINATIONS.items()}

DEFAULT_TABLE = "items"


def is_remote(target: Place) -> bool:
    """Whether this is a URI, which only this module can open. A misspelt scheme must not pass for a path."""
    scheme, separator, _ = str(target).partition("://")
    return bool(separator) and len(scheme) > 1 and scheme.replace("+", "").isalnum()


def is_database(target: Place) -> bool:
    destination = DESTINATIONS.get(_scheme(target)) if is_remote(target) else None
    return destination is not None and destination.adapter.startswith("databases.")


def database_for(uri: str, *, replace: bool, default_table: str) -> Database:
    """Load and set up the adapter for a database's URI, or raise SettingsError. It doesn't connect yet."""
    adapter: type[Database] = _adapter(uri)
    return adapter(uri, replace=replace, default_table=default_table)


def service_for(uri: str, mode: str | None, settings: Mapping[str, Any]) -> Service:
    """Load and set up the adapter for a service's URI, or raise SettingsError."""
    service: Service = _adapter(uri)(uri, mode, settings)
    return service


def default_mode(uri: str) -> str:
    """How a service is written to by a feed that names no mode."""
    return str(_adapter(uri).modes[0])


def check_target(
    target: Place,
    *,
    append: bool = False,
    format: str | None = None,
    settings: Mapping[str, Any] = frozendict(),
) -> None:
    """Raise SettingsError now if `open_target` is bound to fail."""
    if (path := path_of(target)) is not None:
        check_output(path, append=append, format=format)
    elif is_database(target):
        database_for(str(target), replace=False, default_table=DEFAULT_TABLE).close()
    else:
        _plan(str(target), append, format, settings)


def check_connection(uri: str, *, replace: bool) -> None:
    """Raise OutputError now for a database's wrong address, password or privilege."""
    with closing(database_for(uri, replace=replace, default_table=DEFAULT_TABLE)) as database:
        database.connect()


@contextmanager
def open_target(
    target: Place,
    *,
    append: bool = False,
    format: str | None = None,
    settings: Mapping[str, Any] = frozendict(),
    keys: Sequence[str] = (),
    table: str = DEFAULT_TABLE,
    **options: Any,
) -> Iterator[Writer]:
    """Yield a writer of records. `options`, such as `fields` and `on_cut`, are the writer's.

    A service gets the records from a local file, once the block has ended without an error.
    A database upserts them if `append`, by `keys` if there are any, and else replaces its rows at the end.
    """
    if (path := path_of(target)) is not None:
        with open_output(path, append=append, format=format, **options) as writer:
            yield writer
        return
    if is_database(target):
        database = database_for(str(target), replace=not append, default_table=table)
        with writing_to(database, table, keys=keys, **options) as writer:
            yield writer
        return
    service, name = _plan(str(target), append, format, settings)
    path = Path(mkdtemp(prefix="scrapy-tidy-", dir=service.folder), name)
    try:
        with open_output(path, **options) as writer:
            yield writer
    except BaseException:
        rmtree(path.parent)
        raise
    service.deliver(path, options.get("fields"))
    if not path.exists():
        path.parent.rmdir()


def read_source(
    source: Place, *, settings: Mapping[str, Any] = frozendict(), **reader_options: Any
) -> Iterator[dict[str, Any]]:
    """Stream the records of a file, or of a destination that can be read."""
    if (path := path_of(source)) is not None:
        return read_records(path, **reader_options)
    uri = str(source)
    readable = [scheme for scheme, destination in DESTINATIONS.items() if destination.readable]
    if _scheme(uri) not in readable:
        schemes = ", ".join(f"{scheme}://" for scheme in readable)
        raise SettingsError(f"Can't read {without_credentials(uri)}: a source is a file or {schemes}.")
    if is_database(uri):
        return _records_of(database_for(uri, replace=False, default_table=DEFAULT_TABLE))
    return service_for(uri, None, settings).records()  # type: ignore[attr-defined,no-any-return]


def path_of(place: Place) -> Place | None:
    """The path of a local file, which may be given as a file:// URI, as in a feed."""
    if not str(place).lower().startswith("file://"):
        return None if is_remote(place) else place
    host, slash, path = str(place)[len("file://") :].partition("/")
    if host not in ("", "localhost"):
        raise SettingsError(f"{without_credentials(str(place))} names a host. Write a path, or file:///PATH.")
    return url2pathname(slash + path)


def seen_from(folder: Place, uri: str) -> str:
    """The URI, with an SQLite file's relative path counted from `folder`."""
    scheme, separator, rest = uri.partition(":///")
    if scheme.lower() != "sqlite" or not rest or rest.startswith(("/", "~", "?")) or str(folder) == ".":
        return uri
    return f"{scheme}{separator}{quote(str(folder))}/{rest}"


def missing_package(scheme: str, error: ModuleNotFoundError) -> SettingsError:
    extra = DESTINATIONS[scheme].extra
    requirement = f"scrapy-tidy[{extra}]" if extra else "scrapy-tidy"
    return SettingsError(f"{scheme}:// needs the package {error.name}: pip install '{requirement}'")


def _records_of(database: Database) -> Iterator[dict[str, Any]]:
    with closing(database):
        yield from database.records()


def _scheme(uri: Place) -> str:
    return str(uri).partition("://")[0].lower()


def _adapter(uri: str) -> Any:
    """Import the class that talks to a URI's destination, and with it the client."""
    scheme = _scheme(uri)
    if scheme not in DESTINATIONS:
        raise unknown("URI scheme", scheme, DESTINATIONS)
    module, _, name = DESTINATIONS[scheme].adapter.rpartition(".")
    try:
        return getattr(import_module(f"{__package__}.{module}"), name)
    except ModuleNotFoundError as error:
        raise missing_package(scheme, error) from None


def _plan(uri: str, append: bool, format: str | None, settings: Mapping[str, Any]) -> tuple[Service, str]:
    """The service, and a name for the local file that gives its format."""
    service = service_for(uri, "append" if append else "overwrite", settings)
    if service.takes_records:
        return service, "output.jsonl"
    format = format or format_of(service.uri)[0]
    check_output(STDOUT, format=format)
    return service, f"output.{format}.gz" if uri.lower().endswith(".gz") else f"output.{format}"
