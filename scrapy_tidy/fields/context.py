"""What is known around a value: its record, page, site and locale. No step writes to it."""

from collections.abc import Hashable, Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import spellings
from scrapy_tidy.fields.withheld import Withheld
from scrapy_tidy.formats.plain import is_flat
from scrapy_tidy.redaction import without_credentials
from scrapy_tidy.settings.modes import URL_NAMES
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.locales import Locale, locale_for
from scrapy_tidy.values.urls import host_of, origin_of
lazy from scrapy_tidy.values.dates import from_timestamp, read_date

NO_PAGE = Page()
_NO_FIELDS: Mapping[Any, Any] = frozendict()
_url_keys = lru_cache(maxsize=256)(spellings)


class Site(NamedTuple):
    """The pages that share their conventions: those of one host in one language."""

    host: str | None
    language: str | None  # "" on a page that names none; None if the host is only the record's own


def own_url(record: Mapping[Any, Any], options: Options) -> str | None:
    """The record's own absolute URL."""
    for name in _url_keys(tuple(record), options.mode.roles.get("url", URL_NAMES)):
        url = record[name]
        if isinstance(url, str) and (url := url.strip())[:8].lower().startswith(("http://", "https://")):
            return url
    return None


def page_url(page: Page | None) -> str | None:
    """The page's URL, fit for a log or a report."""
    return without_credentials(page.url) if page and page.url else None


@lru_cache(maxsize=1024)
def _locate(
    origin: str | None, language: str | None, chosen: str | None, base_url: str | None
) -> tuple[Site, Locale]:
    host = host_of(origin) if origin else None
    site = Site(host, language and language.lower().replace("_", "-"))
    host = host_of(base_url) if base_url else host
    return site, locale_for(chosen, host, True) if chosen else locale_for(language, host)


class Context:
    """One record's surroundings. Without `has_clock`, as in a file, relative dates never count from now."""

    __slots__ = (
        "_has_clock",
        "_options",
        "_url",
        "base_url",
        "beside",
        "locale",
        "page",
        "record",
        "setting",
        "site",
        "top",
        "withheld",
    )

    def __init__(
        self, options: Options, record: Mapping[Any, Any], page: Page | None, has_clock: bool = True
    ) -> None:
        self._options, self._has_clock = options, has_clock
        self.withheld: Withheld | None = None  # for the normalizer alone
        self.page = page = page or NO_PAGE
        self.top = self.record = record  # as scraped; for a nested field, `record` is the nested one
        url = self._url = page.url or page.base_url or own_url(record, options)
        language = (page.language or "") if page.url or page.base_url or page.language else None
        self.site, self.locale = _locate(url and origin_of(url), language, options.locale, options.base_url)
        self.beside: Mapping[Any, Any] = _NO_FIELDS
        self.setting: Hashable = self.locale  # equal for records in which one text has one reading
        self.base_url = options.base_url or page.base_url or url

    def within(self, record: Mapping[Any, Any]) -> Context:
        """The context of a record that is nested in this one."""
        inner = Context(self._options, self.top, self.page, self._has_clock)
        inner.record, inner.withheld = record, self.withheld
        return inner

    def qualify(self, names: Iterable[Any]) -> None:
        """Before any value is read: show readers these fields of the record, such as its `currency`."""
        self.beside = beside = {name: self.record[name] for name in names}
        is_plain = is_flat(beside)
        self.setting = (self.locale, *beside.items()) if is_plain else object()

    @property
    def now(self) -> datetime | None:
        """What relative dates count from."""
        moment = self._options.now or self.page.fetched_at or self._scraped_at()
        if moment is None:
            return datetime.now(UTC) if self._has_clock else None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def _scraped_at(self) -> datetime | None:
        value = self.top.get("scraped_at") or self.top.get("scrapedAt")
        if value is None or isinstance(value, datetime):
            return value
        if isinstance(value, int | float):
            value = from_timestamp(value)
        elif isinstance(value, str) and (found := read_date(value, self.locale, zone=self._options.timezone)):
            value = None if found.guess else found.start
        try:
            return datetime.fromisoformat(str(value))
        except ValueError:
            return None

    @property
    def page_url(self) -> str | None:
        return self._url and without_credentials(self._url)


class StageContext:
    """What people's own stages get: `field` and `type`, and the record's context."""

    def __init__(self, context: Context, field: str, type: str) -> None:
        self.field, self.type, self._context = field, type, context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)
