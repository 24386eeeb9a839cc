"""Finds the Page of a response or selector, without decoding or parsing the body.

A response is never kept: Scrapy would stall waiting for it to be freed.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from scrapy import Selector
from scrapy.http import HtmlResponse, Response
from scrapy.utils.trackref import iter_all
from w3lib.html import get_base_url

from scrapy_tidy.crawl.compat import node_of, response_of
from scrapy_tidy.fields.page import Page

_LANGUAGE_WITHIN = 20_000  # bytes
_MAX_SELECTORS_TRIED = 200  # Beyond this, searching the page's head is quicker.
# Each pattern starts with a plain "<", which lets `re` skip quickly to the next tag.
_LANGUAGE = re.compile(
    rb"""< (?: !--.*?(?:-->|\Z)
    | html\b[^<>]*?\s(?:xml:)?lang\s*=\s*["']?\s*([\w-]+)
    | meta\b(?=[^<>]*(?:content-language|og:locale["']))[^<>]*?\scontent\s*=\s*["']?\s*([\w-]+) )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HTML_TAG_WITH_LANGUAGE = re.compile(
    rb"""[^<]*+ (?:<!doctype[^<>]*+>\s*+)? <html\b[^<>]*?\s(?:xml:)?lang\s*=\s*["']?\s*([\w-]+)""",
    re.IGNORECASE | re.VERBOSE,
)
_BASE_OR_END_OF_HEAD = re.compile(rb"<(?:(base\s)|/head\s*>\s*<(?:body|!--))", re.IGNORECASE)

_pages: WeakKeyDictionary[Response, Page] = WeakKeyDictionary()
# By the id of their root element, which each keeps alive.
_top_selectors: WeakValueDictionary[int, Selector] = WeakValueDictionary()


def page_of(source: Any) -> Page | None:
    """`source` is a response, an errback's failure, or None."""
    if not isinstance(source, Response):
        response = getattr(getattr(source, "value", None), "response", None)
        if isinstance(response, Response):
            return page_of(response)
        request = getattr(source, "request", None)
        return Page(request.url) if request else None
    page = _pages.get(source)
    if page is None:
        page = _pages[source] = _read(source)
    return page


def page_of_selector(selector: Any) -> Page | None:
    """The page that a selector, or a list of them, was taken from. With no URL if it was made from text."""
    if isinstance(selector, list) and selector:
        selector = selector[0]
    node = node_of(selector)
    tree = node.getroottree() if hasattr(node, "getroottree") else None
    response = response_of(selector)
    if response is None and tree is not None and isinstance(selector, Selector):
        response = response_of(_top_selector(tree.getroot()))
    if response is not None and response.url != "about:blank":
        return page_of(response)
    if tree is None:
        return None
    url = tree.docinfo.URL
    return Page(url if url and "://" in url else None, language=tree.getroot().get("lang"))


def _top_selector(root: Any) -> Selector | None:
    """Only the selector of a whole document knows its response, and those taken from it don't lead back."""
    if (known := _top_selectors.get(id(root))) is not None:
        return known
    selector = _find_selector(lambda each: node_of(each) is root and response_of(each) is not None)
    if selector is not None:
        _top_selectors[id(root)] = selector
    return selector


def _find_selector(is_wanted: Callable[[Selector], bool], tries: int | None = None) -> Selector | None:
    """In Scrapy's register of live objects, oldest first."""
    try:
        return next(filter(is_wanted, islice(iter_all("Selector"), tries)), None)
    except RuntimeError:  # Another thread has made one meanwhile.
        return None


def _read(response: Response) -> Page:
    language, base_url = None, None
    if isinstance(response, HtmlResponse):
        body = response.body
        if b"\0" in body[:8]:  # UTF-16
            body = response.text.encode()
        language = _language_in(body)
        base_url = _base_url(response, body)
    return Page(
        response.url,
        base_url if base_url != response.url else None,
        language or _language_in_headers(response),
        _fetched_at(response),
    )


def _language_in(body: bytes) -> str | None:
    if match := _HTML_TAG_WITH_LANGUAGE.match(body, 0, _LANGUAGE_WITHIN):
        return match[1].decode()
    start = body[:_LANGUAGE_WITHIN]
    # Plain searches rule out most pages that name no language, and cost less than the pattern.
    if b"og:locale" in start or b"lang" in (lower := start.lower()) or b"og:locale" in lower:
        for match in _LANGUAGE.finditer(start):
            if language := match[1] or match[2]:
                return language.decode()
    return None


def _language_in_headers(response: Response) -> str | None:
    header = (response.headers.get("Content-Language") or b"").decode("latin-1")
    return header if header and "," not in header else None


def _base_url(response: HtmlResponse, body: bytes) -> str | None:
    """Uses the spider's own parse of the page, if it has made one. Else it searches only the head."""
    parsed = _find_selector(lambda each: response_of(each) is response, _MAX_SELECTORS_TRIED)
    if parsed is None or parsed.type != "html":
        match = _BASE_OR_END_OF_HEAD.search(body)
        has_base = bool(match and match[1])
    elif hasattr(response, "base_url"):  # Newer Scrapy has found it, for the selector.
        return response.base_url
    else:
        has_base = next(node_of(parsed).iter("base"), None) is not None
    # Not `response.urljoin`: in older Scrapy, it misses a <base> after the first 4,096 characters.
    return get_base_url(response.text, response.url, response.encoding) if has_base else None


def _fetched_at(response: Response) -> datetime:
    if "cached" in response.flags:
        if timestamp := response.request and response.request.meta.get("cache_timestamp"):
            return datetime.fromtimestamp(timestamp, UTC)
        try:
            return parsedate_to_datetime((response.headers.get("Date") or b"").decode("latin-1"))
        except ValueError:
            pass
    return datetime.now(UTC)
