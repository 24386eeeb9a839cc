"""An SQL database by its URI: the driver, the session's settings, transactions and retries."""

import errno
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url

from scrapy_tidy.delivery.databases.address import CONNECT_SECONDS, Address, driver_error
from scrapy_tidy.delivery.destinations import missing_package
from scrapy_tidy.errors import SettingsError, unknown

LOCK_SECONDS = 20
"""How long one try waits for another connection's lock."""

# By SQLSTATE: a lost connection, a deadlock, too many connections, a lock's timeout, a restart.
_POSTGRESQL_PASSING = ("08", "40", "53300", "55P03", "57P0")
# Too many connections, a shutdown, a lock's timeout, a deadlock, a killed connection, and the client's own.
_MYSQL_PASSING = (1040, 1053, 1205, 1213, 1927, 2002, 2003, 2006, 2013, 2055)
_SQLITE_PASSING = ("SQLITE_BUSY", "SQLITE_LOCKED")


class SqlEngine:
    """Runs transactions from any thread, one at a time. It connects when it is first used."""

    def __init__(self, address: Address) -> None:
        self._address = address
        try:
            self._engine = _ENGINES[address.scheme](address)
        except ModuleNotFoundError as error:
            raise missing_package(address.scheme, error) from None
        except ValueError as error:
            raise SettingsError(f"{address.name}: {address.cause(error)}.") from None
        self.dialect = self._engine.dialect.name
        """One of "sqlite", "postgresql" and "mysql"."""

    def run[T](self, work: Callable[[Connection], T], *, patient: bool = True) -> T:
        """Return `work(connection)`, done in one transaction, or raise OutputError.

        If `patient`, it is done again from its start after a lost connection or a busy lock.
        """

        def transaction() -> T:
            if self.dialect == "sqlite":
                _make_room_for(Path(self._address.database))
            with self._engine.connect() as connection:
                if self.dialect == "sqlite":
                    # Waits for other writers now. A reader that starts to write would fail at once.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                result = work(connection)
                connection.commit()
                return result

        return self._address.attempt(transaction, partial(may_pass, self._engine), patient=patient)

    def reading(self) -> Connection:
        """A connection that keeps no writer waiting. Its errors are the driver's: see `Address.cause`."""
        if self.dialect == "sqlite":
            Path(self._address.database).stat()  # SQLite would make a file that is missing.
        return self._engine.connect()

    def close(self) -> None:
        self._engine.dispose()


def may_pass(engine: Engine, error: Exception) -> bool:
    """Whether the same transaction may work if it is tried again."""
    if isinstance(error, TimeoutError) or getattr(error, "connection_invalidated", False):
        return True
    cause = driver_error(error)
    if engine.dialect.name == "sqlite":
        return getattr(cause, "sqlite_errorname", "").startswith(_SQLITE_PASSING)
    if engine.dialect.name == "mysql":
        return bool(cause.args) and cause.args[0] in _MYSQL_PASSING
    state = getattr(cause, "sqlstate", None)
    if state is None:  # The server never answered.
        return isinstance(cause, engine.dialect.loaded_dbapi.OperationalError)
    return bool(state.startswith(_POSTGRESQL_PASSING))


def _make_room_for(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite opens such a file for reading, and would say so only at the first write.
    for each in (path, path.parent):
        if each.exists() and not os.access(each, os.W_OK):
            raise PermissionError(errno.EACCES, f"{each} is read-only")


def _sqlite(address: Address) -> Engine:
    for option in address.options:
        raise unknown("option", option, ["table"])
    address.database = str(Path(address.database).expanduser().absolute())
    # With no isolation level, the driver leaves it to us to begin a transaction.
    options = {"timeout": LOCK_SECONDS, "isolation_level": None}
    engine = create_engine(URL.create("sqlite", database=address.database), connect_args=options)
    # Keys are digests, so each batch touches pages all over the index.
    return _with_session(engine, "PRAGMA cache_size = -32000")


def _postgresql(address: Address) -> Engine:
    options = {
        "connect_timeout": str(CONNECT_SECONDS),
        "client_encoding": "utf8",
        "application_name": "scrapy-tidy",
        # Notice within a minute that the other end has vanished.
        "keepalives_idle": "30",
        "keepalives_interval": "10",
        "keepalives_count": "3",
        **address.options,
    }
    schema = options.pop("schema", None)
    url = _server_url("postgresql+psycopg", address, options)
    # A prepared statement wouldn't outlive a change of a column's type, or a connection pooler.
    engine = create_engine(
        url, pool_pre_ping=True, isolation_level="READ COMMITTED", connect_args={"prepare_threshold": None}
    )
    statements = [f"SET lock_timeout = '{LOCK_SECONDS}s'", "SET extra_float_digits = 3"]
    if schema:
        statements.append('SET search_path = "{}"'.format(schema.replace('"', '""')))
    return _with_session(engine, *statements)


def _mysql(address: Address) -> Engine:
    options = {"connect_timeout": str(CONNECT_SECONDS), "read_timeout": "3600", **address.options}
    url = _server_url("mysql+pymysql", address, options | {"charset": "utf8mb4"})
    return _with_session(
        create_engine(url, pool_pre_ping=True),
        # Unless it is strict, the server cuts a value to fit and only warns.
        "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', "
        f"lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}",
    )


def _server_url(driver: str, address: Address, options: dict[str, str]) -> URL:
    url = make_url(f"{driver}://{address.hosts}")
    return url.set(username=address.user, password=address.password, database=address.database, query=options)


def _with_session(engine: Engine, *statements: str) -> Engine:
    @event.listens_for(engine, "connect", insert=True)
    def set_up(connection: Any, _record: object) -> None:
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        cursor.close()
        connection.commit()

    return engine


_ENGINES = {
    "sqlite": _sqlite,
    "postgresql": _postgresql,
    "postgres": _postgresql,
    "mysql": _mysql,
    "mariadb": _mysql,
}
