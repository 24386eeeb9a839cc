"""HTML to the text that a browser shows."""

import html
import re
from collections.abc import Mapping

lazy from lxml import etree

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.text.whitespace import collapse_whitespace

# An end tag or comment, or one of the start tags that often have no end. `a<b and c>d` is none of them.
_TAG = lazy_regex(
    r"""<(?: /[a-z][a-z0-9:-]*+ \s*+ > | !-- | !doctype\s
        | (?:a|b|br|div|em|font|h[1-6r]|i|img|input|li|link|meta|ol|p|script|span|strong|t[dr]|table|ul)
          (?: \s[^<>=]*+=[^<>]*+ | \s*+/? ) > )""",
    re.IGNORECASE | re.VERBOSE,
)
_CHUNK = lazy_regex(r".{1,4000}[^<]*+", re.DOTALL)
_MAX_DEPTH = 500
_UNSEEN = frozenset({"head", "iframe", "noscript", "script", "style", "svg", "template"})
_LINES = """address article aside br caption dd details div dt fieldset figcaption footer form header hr
    legend li main nav section summary table tr"""
_PARAGRAPHS = "blockquote dl figure h1 h2 h3 h4 h5 h6 ol p pre title ul"
_CELLS = "button img label option td th"
_GAPS = {
    tag: gap for tags, gap in ((_LINES, "\n"), (_PARAGRAPHS, "\n\n"), (_CELLS, " ")) for tag in tags.split()
}
_BOXES = frozenset({"a", "span", "time"})  # side by side, a style sheet nearly always parts them
_MAY_HIDE = lazy_regex(rf"<(?:!|(?:{'|'.join(_UNSEEN)})\b)|(?<!-)hidden|display\s*:|line-through")
_HIDING_STYLE = lazy_regex(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SUPERSCRIPT = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def is_markup(text: str) -> bool:
    return "<" in text and _TAG.search(text) is not None


def markup_to_text(text: str, multiline: bool = False) -> str:
    """Drop tags, scripts and styles. Blocks are parted by a space, or with `multiline` by line breaks."""
    if not is_markup(text):
        return collapse_whitespace(text, multiline)
    visible = _collect(text, _TextCollector())
    if not visible.strip():  # then it was scraped on purpose, like the text of a closed tab
        visible = _collect(text, _TextCollector(show_hidden=True))
    return collapse_whitespace(visible, multiline)


def remove_hidden(markup: str) -> str:
    """The markup without comments, scripts and hidden elements. What a style strikes out is in `<del>`."""
    return _collect(markup, _MarkupCollector()) if _MAY_HIDE.search(markup.lower()) else markup


def _collect(markup: str, collector: _Collector) -> str:
    # Parser events, not a tree: lxml drops whatever is nested too deeply for its trees.
    parser = etree.HTMLParser(target=collector, encoding="utf-8", huge_tree=True)
    for chunk in _CHUNK.findall(markup.replace("\0", "")):
        if collector.depth > _MAX_DEPTH:  # each stray end tag costs a search of all that is open
            parser.close()
        parser.feed(chunk.encode(errors="replace"))
    parser.close()
    return "".join(collector.parts)


class _Collector:
    """Takes the events of lxml's parser, and passes on those of the elements that a browser shows."""

    def __init__(self, show_hidden: bool = False) -> None:
        self.show_hidden = show_hidden
        self.parts: list[str] = []
        self.depth = 0
        self.unseen = 0  # how many elements are open inside one that is not shown, itself included

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        if self.unseen or tag in _UNSEEN or (attributes and not self.show_hidden and _is_hidden(attributes)):
            self.unseen += 1
        else:
            self.enter(tag, attributes)

    def end(self, tag: str) -> None:
        self.depth -= 1
        if self.unseen:
            self.unseen -= 1
        else:
            self.leave(tag)

    def data(self, text: str) -> None:
        if not self.unseen:
            self.write(text)

    def close(self) -> None:
        self.depth = 0

    def enter(self, tag: str, attributes: Mapping[str, str]) -> None:
        raise NotImplementedError

    def leave(self, tag: str) -> None:
        raise NotImplementedError

    def write(self, text: str) -> None:
        raise NotImplementedError


def _is_hidden(attributes: Mapping[str, str]) -> bool:
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"  # which is only folded away
    return "style" in attributes and _HIDING_STYLE.search(attributes["style"]) is not None


class _MarkupCollector(_Collector):
    """Collects text and bare tags."""

    def enter(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.parts.append("<del>" if "line-through" in attributes.get("style", "") else f"<{tag}>")

    def leave(self, tag: str) -> None:
        self.parts.append(f"</{tag}>")

    def write(self, text: str) -> None:
        self.parts.append(html.escape(text, quote=False))


class _TextCollector(_Collector):
    """Collects text, with gaps only where a browser shows them: `<b>W</b>ord` is one word."""

    def __init__(self, show_hidden: bool = False) -> None:
        super().__init__(show_hidden)
        self.gap = ""  # owed before the next text
        self.just_closed = ""
        self.open = {"pre": 0, "sup": 0}

    def enter(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "br" and "\n" in self.gap:
            self.gap = "\n\n"
        elif tag in _BOXES and self.just_closed in _BOXES:
            self.gap = self.gap or " "
        self._cross(tag, 1)

    def leave(self, tag: str) -> None:
        self.just_closed = tag
        self._cross(tag, -1)

    def _cross(self, tag: str, step: int) -> None:
        if tag in self.open:
            self.open[tag] += step
        gap = _GAPS.get(tag, "")
        if gap.count("\n") > self.gap.count("\n") or not self.gap:
            self.gap = gap

    def write(self, text: str) -> None:
        if self.gap and text.isspace():
            return
        if self.open["sup"] and text.lstrip("-−").isdigit():  # or 10<sup>2</sup> would be 102
            text = text.translate(_SUPERSCRIPT)
        self.parts += self.gap, text if self.open["pre"] else text.replace("\n", " ")
        self.gap = self.just_closed = ""
