"""URLs: resolved as a browser does, without tracking parameters."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

lazy from ada_url import join_url
lazy from tldextract import TLDExtract
lazy from w3lib.url import canonicalize_url

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.names import word_set
from scrapy_tidy.values.text.entities import decode_entities
from scrapy_tidy.values.text.escapes import decode_escapes
from scrapy_tidy.values.text.markup import is_markup

# Click ids and session ids. Only names that never choose content: `ref`, `source` and `id` often do.
_TRACKING_PREFIXES = ("utm_", "mtm_", "hsa_", "pd_rd_", "pf_rd_")
_TRACKING = word_set(
    """
    __hsfp __hssc __hstc _ga _gl _hsenc _hsmi _openstat dclid epik fbclid gad_campaignid gad_source
    gbraid gclid gclsrc igsh igshid irclickid li_fat_id mc_cid mc_eid mkt_tok msclkid oly_anon_id
    oly_enc_id pk_campaign pk_kwd pk_medium pk_source s_kwcid srsltid ttclid twclid vero_conv vero_id
    wbraid yclid ysclid
    cfid cftoken jsessionid oscsid phpsessid xtcsid zenid
    """
)
# These name a visit only if their value is a long token: `sid=12` may be a shop.
_SESSION_NAMES = r"session_?id|sessid|aspsessionid\w*|(?:force_)?sid"
_SESSION = rf"(?i:{_SESSION_NAMES})=(?=[\w.!:+%-]*?[A-Za-z])[\w.!:+%-]{{16,}}+"
_SHORTEST_SESSION = len("sid=") + 16
_is_session = re.compile(_SESSION).fullmatch
_SESSION_IN_PATH = lazy_regex(rf";(?:(?i:jsessionid)=[\w.!:+%-]++|{_SESSION})|/\(S\([a-z0-5]{{24}}\)\)(?=/)")
_PLACEHOLDER = lazy_regex(r"\{{1,2}[\w:,.+-]++\}{1,2}")  # as in /{size}/a.jpg, for the reader to fill in
_MAX_PLACEHOLDERS = 20
_UNRENDERED = lazy_regex(r"\{\{.*\}\}|\$\{.*\}")

_SCHEME = lazy_regex(r"[\x00- ]*+([A-Za-z][A-Za-z0-9+.\t\n\r-]*+):")
_SCRIPTS = frozenset({"javascript", "vbscript"})
_UNTOUCHED = frozenset({"data", "mailto", "sms", "tel"})
_LONGEST_URL = 32_768  # servers take less, and encoding a host takes quadratic time
_WEB = ("http://", "https://")
_HOST_FIRST = lazy_regex(r"((?:[^\W_][\w-]*+\.)++([^\W\d_]{2,}+))(?::\d+)?([/?#]\S*+)?")
# Top-level domains that are more often the ending of a file's name.
_FILE_ENDINGS = frozenset({"zip", "mov", "md", "py", "sh", "do", "ps", "so", "java", "map", "cab", "pm"})
_FILE = (
    r"(?i:\.(?:[sx]?html?|php|aspx?|jsp|jpe?g|png|gif|webp|avif|svg|ico|pdf|docx?|xlsx?|csv|zip|mp[34]|webm))"
)
_DOMAIN = r"(?:[\w-]++\.)++[^\W\d]{2,}+"
_LOOKS_LIKE_URL = lazy_regex(
    rf"""(?: [A-Za-z][A-Za-z0-9+.-]*+:// | \.{{0,2}}/ | \?\w+= | \#!?/ ) \S*+
    | (?! {_DOMAIN}/ ) (?:
        [^?\#]* {_FILE} (?:[?\#]\S*+)?
        | (?=\S*?[a-z]) (?=\S*?[\d_?=-]|\S*/$|[a-z]\S{{9}}) [\w%~.-]++ [/?] \S*+  # products/7, but not yes/no
        | (?=\D*+\d) [a-z][a-z0-9]*+ (?:[-_][a-z0-9]++)++  # item-1
    )""",
    re.VERBOSE,
)
_SEVERAL = lazy_regex(r"[^?#]*?\s(?:https?://|\d+(?:\.\d+)?[wx](?:,|$))")  # a list, or a srcset
_BETWEEN_URLS = lazy_regex(
    r"(?:(?<=\S) \d+(?:\.\d+)?[wx](?:,|$)|[,;|](?=\s|https?://|/|www\.|$)|(?<=\s)[,;|]"
    r"|\n|\s(?=https?://|/\S|www\.))"
)
_ABSOLUTE = lazy_regex(r"https?://[^\s/?#]\S*+", re.IGNORECASE)
_HOST = lazy_regex(r"(?:[A-Za-z][A-Za-z0-9+.-]*+:)?//(?:[^/?#\\]*@)?(\[[^\]/]*+\]|[^/?#:\\\s]++)")
# After its first folder, a browser would leave all of such a URL as it is. Most are.
_PLAIN_ENDING = lazy_regex(
    r"(https?://[\w.-]++/|/|(?:\.\./)++)((?:[\w~-][\w.~,=+-]*+/?)++(?:\?[\w.~,=&%+/:-]++)?)", re.ASCII
)
# URLs in which canonicalize_url would only sort the query.
_PAIR = r"[\w.~-]++=[\w.~-]*+"
_SIMPLE = lazy_regex(
    rf"(https?://[a-z0-9-]++(?:\.[a-z0-9-]++)*+(?:/(?!\.)[\w.~,=+-]*+)++)(?:\?({_PAIR}(?:&{_PAIR})*+))?",
    re.ASCII,
)


def read_url(
    text: str,
    base: str | None,
    *,
    drop: frozenset[str] = frozenset(),
    keep: frozenset[str] = frozenset(),
    whole: bool = False,
    is_href: bool = False,
) -> str | None:
    """The absolute URL, or None. With `whole`, text must look like a URL or a path to be read as one.

    `example.com/a` starts with a host, unless it `is_href`: a browser takes that for a path on its page.
    """
    text = text.strip()
    if url := _join_plain(base, text):
        return _without_tracking(url, drop, keep)
    if not text.startswith("data:"):
        if "<" in text and is_markup(text):
            return None
        if "\\" in text or ";" in text:
            text = decode_entities(_without_escapes(text)).strip()
    if text.startswith(_WEB):
        scheme = "http"
    elif text.startswith("/"):
        scheme = ""
    elif _starts_with_host(text, is_href):
        text, scheme = f"http://{text}", "http"
    else:
        scheme = "".join(match[1].split()).lower() if (match := _SCHEME.match(text)) else ""
        if scheme in _UNTOUCHED:
            return text
        if scheme in _SCRIPTS or not text or _UNRENDERED.fullmatch(text):
            return None
    if len(text) > _LONGEST_URL or (" " in text and _SEVERAL.match(text)):
        return None
    may_be_words = " " in text and scheme not in ("http", "https") and not text.startswith("/")
    if (whole or may_be_words) and not _LOOKS_LIKE_URL.fullmatch(text):
        return None
    if not scheme and not (base and "://" in base):
        return text
    url = _join(base, text)
    if url is None:
        return None
    if "{" in text:
        for placeholder in _PLACEHOLDER.findall(text)[:_MAX_PLACEHOLDERS]:
            url = url.replace(placeholder.replace("{", "%7B").replace("}", "%7D"), placeholder)
    return _without_tracking(url, drop, keep)


def split_urls(text: str) -> list[str]:
    """Cut a list of URLs, or a `srcset`, into the text of each."""
    if text.lstrip().startswith("data:"):
        return [text]
    return [part for part in map(str.strip, _BETWEEN_URLS.split(text)) if part] or [text]


def _without_escapes(text: str) -> str:
    r"""Undo JSON's escapes. `\/` is one only if every slash is written so: a browser reads it as `//`."""
    if text.count("/") == text.count("\\/"):
        text = re.sub(r"\\++/", "/", text)
    return decode_escapes(text)


def _starts_with_host(text: str, is_href: bool) -> bool:
    """True for `example.com/a`, but not for `index.html` or `search.pl?q=1`."""
    match = _HOST_FIRST.fullmatch(text)
    if not match:
        return False
    host, ending, rest = match[1].lower(), match[2].lower(), match[3] or ""
    if host.startswith("www.") and host.count(".") > 1:
        return True
    if is_href or re.fullmatch(_FILE, f".{ending}"):
        return False
    suffix = _public_suffix()(host)
    is_script = ending == "pl" and rest.startswith("?")
    return bool(suffix) and suffix != host and suffix not in _FILE_ENDINGS and not is_script


@cache
def _public_suffix() -> Callable[[str], str]:
    extract = TLDExtract(suffix_list_urls=(), cache_dir=None)  # from its own copy of the list
    return lambda host: extract(host).suffix


def _join_plain(base: str | None, text: str) -> str | None:
    """A quicker `_join` for a plain URL or path. None for any other text."""
    plain = _PLAIN_ENDING.fullmatch(text) if len(text) <= _LONGEST_URL else None
    if plain is None:
        return None
    start, ending = plain.groups()
    if start == "/" and base:
        base = origin_of(base)  # so that all of a site's pages share one folder
    folder = _folder(None if start[0] == "h" else base, start)
    return folder and folder + ending


@lru_cache(maxsize=1024)
def _folder(base: str | None, start: str) -> str | None:
    folder = _join(base, start)
    return folder if folder and folder.startswith(_WEB) else None


def _join(base: str | None, text: str) -> str | None:
    try:
        return join_url(base if base and "://" in base and not text.startswith(_WEB) else "about:blank", text)
    except ValueError:
        return None


def _without_tracking(url: str, drop: frozenset[str], keep: frozenset[str]) -> str:
    """Without click ids and session ids."""
    if (";" in url and "jsessionid" not in keep) or "(S(" in url:
        url = _SESSION_IN_PATH.sub("", url)
    if "?" not in url:
        return url
    address, hash_sign, fragment = url.partition("#")
    path, _, query = address.partition("?")
    # Not w3lib's url_query_cleaner, which also drops empty parameters, and takes no prefixes.
    kept, parameters = [], query.split("&")
    for parameter in parameters:
        name = parameter.partition("=")[0]
        if name in keep or not (
            _tracks(name) or name in drop or (len(parameter) >= _SHORTEST_SESSION and _is_session(parameter))
        ):
            kept.append(parameter)
    if kept == parameters or not query:
        return url
    return f"{path}?{'&'.join(kept)}{hash_sign}{fragment}" if any(kept) else path + hash_sign + fragment


@lru_cache(maxsize=512)
def _tracks(name: str) -> bool:
    return name.lower() in _TRACKING or name.lower().startswith(_TRACKING_PREFIXES)


def is_absolute_url(text: str) -> bool:
    """Whether the text is one http(s) URL and nothing else."""
    return _ABSOLUTE.fullmatch(text) is not None


def url_key(url: str) -> str:
    """One spelling for the URLs of one page. A fragment counts only if it is a route: `#/…` or `#!…`."""
    address, _, fragment = url.partition("#")
    route = f"#{fragment}" if fragment.startswith(("/", "!")) else ""
    if simple := _SIMPLE.fullmatch(address):
        path, query = simple.groups()
        if query and "&" in query:
            address = f"{path}?{'&'.join(sorted(query.split('&'), key=lambda pair: pair.split('=')))}"
        return address + route
    if len(url) > _LONGEST_URL:
        return url
    try:
        return canonicalize_url(address) + route if address else url
    except ValueError:
        return url


def origin_of(url: str) -> str:
    """The URL up to its path. That is enough for `host_of`, and few enough to make a cache's key."""
    return url[: url.find("/", url.find("//") + 2) + 1] or url


def host_of(url: str) -> str | None:
    """The host in lower case, without port or credentials."""
    match = _HOST.match(url)
    return match[1].lower() if match else None


def domain_of(url: str) -> str | None:
    host = host_of(url)
    return host and host.removeprefix("www.")
