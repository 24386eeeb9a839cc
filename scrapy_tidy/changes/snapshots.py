"""A record as it is kept for comparing: its JSON, and where it was scraped."""

from functools import lru_cache
from typing import NamedTuple

from scrapy_tidy.dedup.digests import canonical_json
from scrapy_tidy.fields.context import own_url
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import Record
from scrapy_tidy.settings.options import Options
from scrapy_tidy.values.urls import domain_of, origin_of

_domain_of = lru_cache(maxsize=256)(domain_of)


class Snapshot(NamedTuple):
    kind: str  # of item: its class's name, or "" for a dict
    site: str  # "" if unknown
    language: str  # of its page
    json: str


def take_snapshot(record: Record, page: Page | None, kind: str, options: Options) -> Snapshot:
    """Its site is that of its page. A record from a file has only its own URL to tell."""
    site = _domain_of(page.url) if page and page.url else own_site(record, options)
    return Snapshot(kind, site or "", (page and page.language) or "", canonical_json(record).decode())


def own_site(record: Record, options: Options) -> str | None:
    url = own_url(record, options)
    return url and _domain_of(origin_of(url))


@lru_cache(maxsize=256)
def page_of(site: str, language: str) -> Page:
    """As much of a snapshot's page as an identity, or the reading of a date, depends on."""
    return Page(f"http://{site}/" if site else None, language=language or None)
