"""URIs made fit for a log, a report or a webhook."""

import re

from scrapy_tidy.patterns import lazy_regex

# Up to the last "@": passwords, AWS secret keys above all, come with "/", "#" and "@" unescaped.
# A port is no password, so the "@" in "host:8080/@name" is left alone. But a bucket has no port.
_USER_INFO = lazy_regex(r"^(?:[^/?#:\[]*:(?!\d+[/?#]).*|[^/?#]*)@", re.DOTALL)
_AWS_KEYS = lazy_regex(r"^[^/]*:.*@", re.DOTALL)
_PARAMETER = lazy_regex(r"([?&#][^?&#=]*=)[^&#]*")
_SECRET_NAME = lazy_regex(r"token|secret|pass|pwd|key|sig|auth|credential|session|jwt", re.IGNORECASE)


def without_credentials(uri: str) -> str:
    """Drop the user info and hide secret-looking query values. Any text is accepted.

    >>> without_credentials("s3://AKIA:se/cret@bucket/a.csv?token=1&v=2")
    's3://bucket/a.csv?token=***&v=2'
    """
    scheme, separator, rest = uri.partition("://")
    if not separator:
        return uri
    rest = _USER_INFO.sub("", _AWS_KEYS.sub("", rest) if scheme.lower() == "s3" else rest)
    return f"{scheme}://{_PARAMETER.sub(_hide_if_secret, rest)}"


def _hide_if_secret(match: re.Match[str]) -> str:
    return f"{match[1]}***" if _SECRET_NAME.search(match[1]) else match[0]
