"""A database's URI taken apart, and errors that name the database but never its password."""

import re
from collections.abc import Callable
from urllib.parse import parse_qsl, unquote

from scrapy_tidy.delivery import retries
from scrapy_tidy.errors import OutputError, SettingsError, TidyError
from scrapy_tidy.redaction import without_credentials

CONNECT_SECONDS = 10
_LONGEST_CAUSE = 400

_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
_PLACE = rf"(?P<hosts>{_HOST}(?:,{_HOST})*)/(?P<database>[^@?/]+)(?:\?(?P<query>(?:\w+=.*)?))?"
# People leave "@", "/" and "?" in passwords unescaped, so the user's part ends where the rest makes sense.
_SERVER = re.compile(rf"(?:(?P<login>.*?)@)??{_PLACE}", re.DOTALL)
_LATER_PLACE = re.compile(rf"@{_PLACE}\Z", re.DOTALL)
_FILE = re.compile(r"(?P<login>)(?P<hosts>)/(?P<database>[^?]+)(?:\?(?P<query>.*))?", re.DOTALL)


class Address:
    """Where a database is. Building it raises SettingsError for a URI that makes no sense."""

    def __init__(self, uri: str) -> None:
        scheme, _, rest = uri.partition("://")
        self.scheme = scheme.lower()
        is_file = self.scheme == "sqlite"
        parts = (_FILE if is_file else _SERVER).fullmatch(rest)
        if not parts or parts["database"] == ":memory:":
            # The URI isn't shown: in one that can't be read, there is no telling which part is the password.
            form = "/FILE" if is_file else "USER:PASSWORD@HOST:PORT/DATABASE"
            raise SettingsError(f"Write a {self.scheme} URI as {self.scheme}://{form}?table=NAME.")
        if not is_file and _LATER_PLACE.search(parts["query"] or ""):
            raise SettingsError(f"In a {self.scheme} URI, write an @ in the password or an option as %40.")
        user, _, password = (parts["login"] or "").partition(":")
        self.user, self.password = unquote(user) or None, unquote(password) or None
        self.hosts: str = parts["hosts"]
        self.database = unquote(parts["database"])
        query = f"?{parts['query']}" if parts["query"] else ""
        self.name = f"{self.scheme}://{self.hosts}/{parts['database']}"
        self.name += without_credentials(f"x://x/{query}").removeprefix("x://x/")
        self.options = dict(parse_qsl(query[1:].replace("+", "%2B"), keep_blank_values=True))
        self.table = self.options.pop("table", None)
        if self.table == "":
            raise SettingsError(f"{self.name} names no table. Write a name after ?table=, or leave it out.")
        self.password = self.options.pop("password", self.password)

    def cause(self, error: BaseException) -> str:
        return words_of(error, hidden=self.password)

    def attempt[T](self, work: Callable[[], T], may_pass: Callable[[Exception], bool], *, patient: bool) -> T:
        """Return `work()` or raise OutputError. If `patient`, errors that may pass get a minute to do so."""
        try:
            return retries.retried(work, lambda error: 0 if patient and may_pass(error) else None)
        except TidyError:
            raise
        except Exception as error:  # Each driver has error classes of its own, and those of its transport.
            action = "write to" if patient else "use"
            raise OutputError(f"Can't {action} {self.name}: {self.cause(error)}.") from None


def driver_error(error: BaseException) -> BaseException:
    """The driver's own error, whether or not SQLAlchemy has wrapped it, and added the whole statement."""
    return getattr(error, "orig", None) or error


def words_of(error: BaseException, hidden: str | None = None) -> str:
    """What the driver says, on one line."""
    error = driver_error(error)
    text = str(error) or type(error).__name__
    match error.args:
        case (int(), str(message)) if message:  # A code and a message.
            text = message
    text = text.replace(hidden, "***") if hidden else text
    return " ".join(text.split())[:_LONGEST_CAUSE].rstrip(".")
