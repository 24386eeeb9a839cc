"""One JSON POST that tells another system how a run ended."""

import hmac
import json
import os
import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, Self
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener
from uuid import uuid4

from scrapy_tidy.delivery.retries import may_pass, retried
from scrapy_tidy.errors import OutputError, unknown
from scrapy_tidy.settings import converters
from scrapy_tidy.settings.converters import Converter, convert

_HEADER = re.compile(r"[\w-]+: [ -~]*", re.ASCII)


def _url(value: Any) -> str:
    url = converters.web_url(converters.text(value).strip())
    with suppress(ValueError):
        if urlsplit(url).hostname and urlsplit(url).port != 0:
            return url
    raise ValueError("its host or port is not valid")


def _secret(value: Any) -> str:
    if not converters.text(value):
        raise ValueError("it is empty")
    return converters.text(value)


def _headers(value: Any) -> dict[str, str]:
    headers = converters.mapping(value)
    if not all(_HEADER.fullmatch(f"{name}: {converters.text(text)}") for name, text in headers.items()):
        raise ValueError("expected header names with one-line ASCII values")
    return headers


def _up_to(limit: int, converter: Converter) -> Converter:
    def limited(value: Any) -> Any:
        if converter(value) > limit:
            raise ValueError(f"expected {limit} at most")
        return converter(value)

    return limited


# No message may quote the URL, the secret or a header.
_OPTIONS: dict[str, Converter] = {
    "url": _url,
    "secret": _secret,
    "headers": _headers,
    "timeout": _up_to(3600, converters.positive),
    "retries": _up_to(10, converters.count),
}


@dataclass(frozen=True)
class Webhook:
    """Where to post. The URL is a secret too, as many carry a token in the path: show only the host."""

    url: str = field(repr=False)
    secret: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 10
    retries: int = 3

    @classmethod
    def parse(cls, value: object) -> Self:
        """Read TIDY_WEBHOOK: a URL, or a dict of this class's fields, which `-s` gives as JSON."""
        if isinstance(value, str) and value.lstrip().startswith("{"):
            value = convert("TIDY_WEBHOOK", converters.mapping, value)
        options: dict[str, Any] = {"url": None, **value} if isinstance(value, Mapping) else {"url": value}
        if secret := os.environ.get("WEBHOOK_SECRET"):
            options.setdefault("secret", secret)
        for name, option in options.items():
            if name not in _OPTIONS:
                raise unknown("TIDY_WEBHOOK option", name if str(name).isidentifier() else "...", _OPTIONS)
            options[name] = convert(f"The {name} of TIDY_WEBHOOK", _OPTIONS[name], option)
        return cls(**options)

    def send(self, payload: Mapping[str, Any]) -> None:
        """Post `payload`, and block until it is accepted or the last retry has failed."""
        request = self._request(json.dumps(payload, default=str).encode())
        opener = build_opener(_NoRedirects)
        try:
            retried(lambda: opener.open(request, timeout=self.timeout).close(), _retry_delay, self.retries)
        except (OSError, HTTPException, ValueError) as error:
            raise OutputError(
                f"The webhook at {urlsplit(self.url).hostname} {_what_failed(error)}."
            ) from None

    def _request(self, body: bytes) -> Request:
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "scrapy-tidy",
            "X-Tidy-Delivery": str(uuid4()),
        }
        if self.secret:
            digest = hmac.new(self.secret.encode(), body, "sha256").hexdigest()
            headers["X-Tidy-Signature"] = f"sha256={digest}"
        parts = urlsplit(self.url)
        user_info, _, host = parts.netloc.rpartition("@")
        if user_info:
            login = unquote(f"{parts.username}:{parts.password or ''}")
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        url = quote(parts._replace(netloc=host).geturl(), safe="%/:?#[]@!$&'()*+,;=")
        return Request(url, body, {**headers, **self.headers})


class _NoRedirects(HTTPRedirectHandler):
    """urllib would follow with a GET that has our headers and no body, and call that a success."""

    def redirect_request(self, *args: object) -> None:
        return None


def _retry_delay(error: Exception) -> float | None:
    if not isinstance(error, HTTPError):
        return 0 if isinstance(error, OSError | HTTPException) else None
    error.close()
    return _seconds_asked(error.headers.get("Retry-After", "").strip()) if may_pass(error.code) else None


def _seconds_asked(retry_after: str) -> float:
    """The header has a number of seconds, or a date, which is in GMT even where it doesn't say so."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError, OverflowError:
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()


def _what_failed(error: Exception) -> str:
    """Leave out the server's own words: they may quote the URL."""
    if isinstance(error, HTTPError):
        return f"answered HTTP {error.code}" + (
            ", a redirect: give the final URL" if error.code < 400 else ""
        )
    cause = getattr(error, "reason", error)
    return f"gave no answer: {cause if isinstance(cause, OSError) else type(error).__name__}"
