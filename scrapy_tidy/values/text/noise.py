"""Page furniture that was scraped along with the text."""

import re
from typing import NamedTuple

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.text.boilerplate import LONG_TEXT, may_have_boilerplate, remove_boilerplate
from scrapy_tidy.values.text.whitespace import collapse_whitespace

_MAX_PASSES = 5

_WIKI_MARKS = (
    "edit|edit source|citation needed|clarification needed|better source needed"
    r"|bearbeiten|quelltext bearbeiten|modifier|modifier le code|réf\. nécessaire"
    r"|editar|editar código|editar código-fonte|cita requerida|carece de fontes\??"
    "|modifica|modifica wikitesto|senza fonte|bewerken|edytuj|edytuj kod|править|править код"
)
_WIKI_MARK = rf"\[ ?(?:{_WIKI_MARKS})(?: \| (?:{_WIKI_MARKS}))? ?\]"
_WIKI = lazy_regex(rf" ?{_WIKI_MARK}(?!\w)|{_WIKI_MARK}", re.IGNORECASE)

_READ_MORE = (
    "read more|see more|show more|view more|show less|see less|continue reading|read full article"
    "|weiterlesen|mehr lesen|mehr anzeigen|mehr erfahren|lire la suite|lire plus|voir plus|en savoir plus"
    "|leer más|ver más|seguir leyendo|sigue leyendo|leia mais|ler mais|ver mais|veja mais|saiba mais"
    "|continue lendo|leggi di più|leggi tutto|continua a leggere|mostra altro|lees meer|lees verder|läs mer"
    "|læs mere|les mer|lue lisää|czytaj więcej|czytaj dalej|číst dále|číst více|citește mai mult|devamını oku"
    "|читать далее|читать дальше|читати далі|xem thêm|đọc thêm|続きを読む|もっと見る|阅读更多|阅读全文|더보기"
)
_POINTERS = " .…»›>→)]"
_ENDINGS = frozenset(phrase[-3:] for phrase in _READ_MORE.split("|"))
_LINK = lazy_regex(rf"([\[(] ?)?({_READ_MORE})([{re.escape(_POINTERS)}]*)\Z", re.IGNORECASE)
_LINK_LENGTH = 40

_SPONSORED = (
    "sponsored(?: ad| post| content| link)?|advertisement|gesponsert|sponsorisé|patrocinado|sponsorizzato"
    "|gesponsord|sponsorowane|sponsrad"
)
_AD = (
    r"ad(?! [-–—] )|promoted|anzeige|werbung|publicité|publicidad|publicidade|anuncio|anúncio"
    "|pubblicità|advertentie|annons|reklama|реклама"
)
_ANY_LABEL = f"(?:{_SPONSORED}|{_AD})"
_NO_ANSWER = (
    r"(?! ?: ?(?:\d[\d.,/ -]*|yes|no|true|false|ja|nein|oui|non|s[ií]m?|não|nee)\.?\Z)(?!(?<=anzeige): \d)"
)
_LABEL = lazy_regex(
    rf"(?:(?:[\[(]{_ANY_LABEL}[\])]:?|{_ANY_LABEL}{_NO_ANSWER}(?: ?[:|·•\n]| [-–—] ))\s*+)++",
    re.IGNORECASE,
)
is_ad_label = re.compile(_ANY_LABEL, re.IGNORECASE).fullmatch
_BEGINNINGS = frozenset(
    (bracket + word)[:2] for word in f"{_SPONSORED}|{_AD}".split("|") for bracket in ("", "(")
)


class Denoised(NamedTuple):
    text: str
    sponsored: bool  # a label said so
    lossy: bool  # a label or boilerplate was cut, which may have been part of the text


def remove_noise(text: str, extra: re.Pattern[str] | None = None) -> Denoised | None:
    """The text without its noise, or None if it has none."""
    # Nearly all text fails these quick tests, of which any noise passes one.
    if not (
        extra
        or "[" in text
        or (text[:2].lower() in _BEGINNINGS and _LABEL.match(text))
        or _may_end_in_link(text)
        or (len(text) >= LONG_TEXT and may_have_boilerplate(text))
    ):
        return None
    found = _remove_once(text, extra)
    if found is None:
        return None
    for _ in range(_MAX_PASSES):  # a cut can lay more noise bare
        more = _remove_once(found.text, extra)
        if more is None:
            return found
        found = Denoised(more.text, found.sponsored or more.sponsored, found.lossy or more.lossy)
    return None  # nested like no real page: better whole than half cleaned


def _remove_once(text: str, extra: re.Pattern[str] | None) -> Denoised | None:
    rest = extra.sub("", text) if extra else text
    if "[" in rest:
        rest = _WIKI.sub("", rest)
    if label := _LABEL.match(rest):
        rest = rest[label.end() :]
    if _may_end_in_link(rest):
        rest = _remove_links(rest)
    body = remove_boilerplate(rest)
    if len(body) == len(text):
        return None
    return Denoised(
        collapse_whitespace(body, multiline=True), bool(label), bool(label) or len(body) < len(rest)
    )


def _may_end_in_link(text: str) -> bool:
    return text.rstrip(_POINTERS)[-3:].lower() in _ENDINGS


def _remove_links(text: str) -> str:
    end = len(text)
    for _ in range(_MAX_PASSES):
        link = _LINK.search(text, max(end - _LINK_LENGTH, 0), end)
        if link is None:
            break
        before = text[max(link.start() - _LINK_LENGTH, 0) : link.start()]
        if not _is_link(before, link):
            break
        end = link.start() - len(before) + len(before.rstrip(" \n|·•-–—"))
    return text[:end]


def _is_link(before: str, link: re.Match[str]) -> bool:
    """Tell the link in "…the park. Read more" from the words in "I want to read more…"."""
    bracket, phrase, pointer = link.groups()
    if pointer == "." or (")" in pointer and not bracket):
        return False
    last = before.rstrip(" ")[-1:]
    if bracket or not last or last in ".…!?。！？]\n":
        return True
    if not phrase[0].isupper():
        return False
    if last in "|·•-–—" or pointer.strip(" .…"):
        return True
    is_glued = not last.isupper() and not before.endswith(" ")  # two text nodes: "Works wellRead More"
    if is_glued or (phrase.isupper() and not before.isupper()):
        return True
    # A capital in mid-sentence gives a link away, but not in a Title Or A German Noun.
    return " " in phrase and (bool(pointer) or phrase == phrase.capitalize())
