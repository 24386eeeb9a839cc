"""The tables are model-labelled."""

import random
from contextlib import suppress

import pytest
from ada_url import join_url
from w3lib.url import canonicalize_url

from scrapy_tidy.values.urls import (
    _join,
    _join_plain,
    domain_of,
    host_of,
    is_absolute_url,
    read_url,
    split_urls,
    url_key,
)

SITE = "https://example.com"
BASE = f"{SITE}/shop/list?page=2"


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("?page=3", f"{SITE}/shop/list?page=3"),
        ("../img/a b.jpg", f"{SITE}/img/a%20b.jpg"),
        ("catalogue/a-light_1000/index.html", f"{SITE}/shop/catalogue/a-light_1000/index.html"),
        ("item-1", f"{SITE}/shop/item-1"),
        ("logo@2x.png", f"{SITE}/shop/logo@2x.png"),
        ("/files/Price list 2024.pdf", f"{SITE}/files/Price%20list%202024.pdf"),
        ("//cdn.example.com/a.webp?w=300", "https://cdn.example.com/a.webp?w=300"),
        ("HTTP://München.example:80/Straße", "http://xn--mnchen-3ya.example/Stra%C3%9Fe"),
        ("/商品/１", f"{SITE}/%E5%95%86%E5%93%81/%EF%BC%91"),
        ("/p?b=2&UTM_Source=x&a=%2f+1&flag&fbclid=y#top", f"{SITE}/p?b=2&a=%2f+1&flag#top"),
        ("/p?srsltid=Afm&gad_source=1", f"{SITE}/p"),
        ("/p?ref=home&source=a&utmost=1", f"{SITE}/p?ref=home&source=a&utmost=1"),
        ("/p?a=1&amp;amp;utm_term=x&#038;copy=1&reg=2", f"{SITE}/p?a=1&copy=1&reg=2"),
        ("https:&#x2F;&#x2F;example.org&#x2F;a", "https://example.org/a"),
        ("/#/p?utm_source=x", f"{SITE}/#/p?utm_source=x"),
        ("mailto:A@Example.com?subject=a b&utm_source=x", "mailto:A@Example.com?subject=a b&utm_source=x"),
        ("tel:+49 30 123456", "tel:+49 30 123456"),
        ("data:image/svg+xml,<svg a='&amp;'/>", "data:image/svg+xml,<svg a='&amp;'/>"),
        ("ftp://example.org/a", "ftp://example.org/a"),
        (" JaVa\nScript:go()", None),
        ("javascript&colon;go()", None),
        ("http://", None),
        ("https://exa mple.com/", None),
        ("Click here", None),
        ("Website: none", None),
        ("Nicht verfügbar", None),
        ("/a.jpg 1x, /b.jpg 2x", None),
        ("https://a.example/ https://b.example/", None),
    ],
)
def test_urls_are_resolved_or_refused(text, url, whole):
    assert read_url(text, BASE, whole=whole) == url


@pytest.mark.parametrize(
    "text",
    [
        "Yes",
        "yes/no",
        "12/03/2024",
        "#ff0000",
        "sold-out",
        "a@b.com",
    ],
)
def test_a_guessed_field_takes_only_what_looks_like_a_url(text):
    assert read_url(text, BASE, whole=True) is None


def test_a_www_host_is_not_joined_to_the_page():
    assert read_url("www.example.org/a?gclid=1", BASE) == "http://www.example.org/a"


@pytest.mark.parametrize("base", [None, "", "not a url"])
def test_without_a_base_a_relative_url_stays(base):
    assert read_url("../a b.png?x=1", base) == "../a b.png?x=1"
    assert read_url("https://example.org?gclid=1", base) == "https://example.org/"


def test_a_broken_base_does_not_spoil_an_absolute_url():
    assert read_url("https://example.org/", "http://[") == "https://example.org/"


def test_drop_and_keep():
    url = read_url("/p?sid=1&utm_id=2&gclid=3", BASE, drop=frozenset({"sid"}), keep=frozenset({"utm_id"}))
    assert url == f"{SITE}/p?utm_id=2"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/p?b=2&a=1", "/p?a=1&b=2", True),
        ("/p#reviews", "/p", True),
        ("", "/", True),
        ("/caf%c3%a9", "/café", True),
        ("/#/p/1", "/#/p/2", False),
        ("/#!p1", "/#!p2", False),
        ("/P", "/p", False),
    ],
)
def test_keys(one, other, same):
    assert (url_key(SITE + one) == url_key(SITE + other)) is same


def test_plain_urls_resolve_as_in_a_browser():
    rng, parts = random.Random(4), [*"//.?&=%:~,+-aB1", "../", "%2e"]
    for _ in range(5000):
        text = rng.choice(["/a", "../", f"{SITE}/"]) + "".join(rng.choices(parts, k=rng.randrange(7)))
        assert read_url(text, BASE) == join_url(BASE, text)


def test_quick_keys_are_w3libs():
    rng = random.Random(3)
    for _ in range(3000):
        path = "".join(rng.choices("aB1/.-_~,=+", k=rng.randrange(6)))
        pairs = [
            "=".join("".join(rng.choices("aB1.-_~", k=rng.randrange(3))) for _ in "kv") for _ in range(3)
        ]
        url = f"{SITE}/{path}?{'&'.join(pairs[: rng.randrange(4)])}".removesuffix("?")
        assert url_key(url) == canonicalize_url(url)


@pytest.mark.parametrize(
    ("url", "host", "domain"),
    [
        ("https://u:p@WWW.Example.com:8080/a@b", "www.example.com", "example.com"),
        ("http://awww.example.com?x=//y", "awww.example.com", "awww.example.com"),
        ("http://[::1]:80/", "[::1]", "[::1]"),
        ("/p/1", None, None),
        ("mailto:a@example.com", None, None),
    ],
)
def test_hosts(url, host, domain):
    assert (host_of(url), domain_of(url)) == (host, domain)


def test_only_a_lone_web_url_is_absolute():
    assert is_absolute_url(f"{SITE}/a?b#c")
    assert not any(map(is_absolute_url, ["/a", "https://", f"{SITE} is down", "ftp://example.com"]))


def test_reading_never_raises_and_is_idempotent():
    rng = random.Random(5)
    parts = [
        *"/?#&=:@[]%.\\ \t;aé\0\ud800",
        "http://",
        "www.",
        "a.com",
        "utm_x",
        "&amp;",
        "amp;",
        "tel:",
        "x:",
    ]
    for _ in range(10_000):
        text, base = "".join(rng.choices(parts, k=rng.randrange(8))), rng.choice([BASE, None])
        assert isinstance(url_key(text), str)
        url = read_url(text, base)
        assert url is None or read_url(url, base) == url, text


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("ACME.COM", "http://acme.com/"),
        ("bit.ly/a1?utm_source=a", "http://bit.ly/a1"),
        ("münchen.de", "http://xn--mnchen-3ya.de/"),
        ("acme.com:8080", "http://acme.com:8080/"),
        ("index.html", f"{SITE}/shop/index.html"),
        ("item.do", f"{SITE}/shop/item.do"),
        ("search.pl?q=1", f"{SITE}/shop/search.pl?q=1"),
        ("/img/{w}x{h}/{{name}}.png", SITE + "/img/{w}x{h}/{{name}}.png"),
        ("{{ url }}", None),
        (r"\/\/cdn.example\/a.png", "https://cdn.example/a.png"),
        (r"https:\u002F\u002Fa.example\u002Fb", "https://a.example/b"),
        ("/p?PHPSESSID=0a1b&x=1", f"{SITE}/p?x=1"),
        ("/p?sid=0a1b2c3d4e5f60718293a4b5c6d7e8f9", f"{SITE}/p"),
        ("/p?sid=12", f"{SITE}/p?sid=12"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", f"{SITE}/a.aspx"),
    ],
)
def test_hosts_templates_escapes_and_sessions(text, url):
    assert read_url(text, BASE) == url


def test_an_href_that_looks_like_a_host_is_a_path_as_in_a_browser():
    assert read_url("acme.com", BASE, is_href=True) == f"{SITE}/shop/acme.com"


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("https://a.example/1,https://a.example/2", ["https://a.example/1", "https://a.example/2"]),
        ("/a.png | /b.png; c.png\nd.png", ["/a.png", "/b.png", "c.png", "d.png"]),
        ("/a.png /b.png", ["/a.png", "/b.png"]),
        ("a.png 1x, b.png 2x", ["a.png", "b.png"]),
        ("/w_10,h_20/a b.png", ["/w_10,h_20/a b.png"]),
        ("data:image/png;base64,/9j", ["data:image/png;base64,/9j"]),
    ],
)
def test_splitting(text, parts):
    assert split_urls(text) == parts


def test_plain_urls_are_joined_as_a_browser_would():
    pick = random.Random(0)
    starts = ["", "/", "../", "../../", "./", "//", "https://Shop.example/", "http://0x7f.1/"]
    pieces = ["a", "B-1", "/", ".", "..", "?", "=", "&", "%2e", ",", ":", "~", "+", " ", "#"]
    bases = ["https://shop.example/a/b?q=1#top", "https://shop.example", "http://u:p@shop.example:80/a/"]
    for _ in range(5000):
        text, base = pick.choice(starts) + "".join(pick.choices(pieces, k=4)), pick.choice(bases)
        if url := _join_plain(base, text):
            assert url == join_url(base, text)
        with suppress(ValueError):
            assert _join(base, text) == join_url(base, text)
