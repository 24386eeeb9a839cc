"""What has moved since the run whose report is about to be replaced."""

import html
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from scrapy_tidy.fields.tally import OTHER
from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.report.document import FORMAT, VERSION, Document
from scrapy_tidy.report.wording import listed, percent, shortened

_LARGEST_REPORT = 32 * 2**20
_EMBEDDED = lazy_regex(rf'<meta name="{FORMAT}" content="([^"]*)">')
_FIELD_KEYS = ("name", "kind", "origin", "fill", "refused_share")
_PER_LINE = 4

# A count moves by a share of itself, and a rate by points.
_LARGE_COUNT_MOVE = 0.2
_LARGE_RATE_MOVE = 0.1
_LEAST_RATE_MOVE = 0.01
# Behind a dedup store, fewer new items than this don't speak for the site.
_FEWEST_NEW = 20


class Move(NamedTuple):
    what: str  # items, fill, refused, came or went
    field: str | None
    before: float
    after: float
    large: bool


class _Run(NamedTuple):
    finished_at: str
    delivered: int
    seen_before: int
    has_more_fields: bool
    rates: dict[str, tuple[float, float]]  # each scraped field's fill and refused share

    @classmethod
    def of(cls, document: Document) -> _Run:
        counts = document["counts"]
        has_kinds = len({field.get("kind") for field in document["fields"]}) > 1
        rates = {
            f"{field['kind']}.{field['name']}" if has_kinds else str(field["name"]): (
                float(field["fill"]),
                float(field["refused_share"]),
            )
            for field in document["fields"]
            if field["origin"] != "derived" and field["name"] != OTHER
        }
        return cls(
            str(document["finished_at"]),
            int(counts["delivered"]),
            int(counts["seen_before"]),
            bool(document["has_more_fields"]),
            rates,
        )


def baseline_of(document: Document) -> Document:
    """The part of a report that the next run compares with. An HTML page carries it in a `<meta>`."""
    kept = {key: document[key] for key in ("format", "version", "finished_at", "counts", "has_more_fields")}
    return kept | {"fields": [{key: field[key] for key in _FIELD_KEYS} for field in document["fields"]]}


def drift_since(path: Path, document: Document) -> dict[str, Any] | None:
    """None if there is no earlier report."""
    try:
        with path.open("rb") as file:
            text = file.read(_LARGEST_REPORT).decode("utf-8-sig")
        if not text:
            return None
        embedded = _EMBEDDED.search(text)
        previous = orjson.loads(html.unescape(embedded[1]) if embedded else text)
        if previous["format"] != FORMAT:
            raise ValueError
        if previous["version"] > VERSION:
            return _incomparable(path, "is from a newer version of scrapy-tidy")
        before = _Run.of(previous)
    except FileNotFoundError:
        return None
    except OSError as error:
        return _incomparable(path, f"could not be read ({error.strerror})")
    except ValueError, LookupError, TypeError:
        return _incomparable(path, "is damaged, or is not a report")
    moves = sorted(
        _moves(before, _Run.of(document)), key=lambda move: (not move.large, -abs(move.after - move.before))
    )
    return {"since": before.finished_at, "problem": None, "moves": [move._asdict() for move in moves]}


def aside(path: Path) -> Path:
    """Where a file goes that is no baseline. It may be someone's data, and so may an earlier one there."""
    places = (path.with_name(f"{path.name}.old{number if number > 1 else ''}") for number in count(1))
    return next(place for place in places if not place.exists())


def _incomparable(path: Path, why: str) -> dict[str, Any]:
    problem = f"The previous file {why}, so nothing was compared. It is kept as {aside(path).name}."
    return {"since": None, "problem": problem, "moves": []}


def _moves(before: _Run, after: _Run) -> Iterator[Move]:
    if before.delivered != after.delivered:
        # A crawl that skips what it already has delivers less, with nothing wrong.
        found, found_now = before.delivered + before.seen_before, after.delivered + after.seen_before
        large = abs(found_now - found) >= _LARGE_COUNT_MOVE * max(found, 1)
        yield Move("items", None, before.delivered, after.delivered, large)
    has_items = all(run.delivered >= (_FEWEST_NEW if run.seen_before else 1) for run in (before, after))
    has_all_names = not (before.has_more_fields or after.has_more_fields)
    for name in {**before.rates, **after.rates}:
        fill, refused = before.rates.get(name, (0.0, 0.0))
        fill_now, refused_now = after.rates.get(name, (0.0, 0.0))
        if name in before.rates and name in after.rates:
            yield from _rate_move("fill", name, fill, fill_now) if has_items else ()
            yield from _rate_move("refused", name, refused, refused_now)
        elif has_items and has_all_names:
            what = "went" if name in before.rates else "came"
            yield Move(what, name, fill, fill_now, max(fill, fill_now) >= _LARGE_RATE_MOVE)


def _rate_move(what: str, name: str, before: float, after: float) -> Iterator[Move]:
    points = round(abs(after - before), 9)
    # A field that was rare and is now empty has lost everything, in few points.
    emptied = what == "fill" and not after
    if points >= _LEAST_RATE_MOVE:
        yield Move(what, name, before, after, points >= _LARGE_RATE_MOVE or emptied)


def drift_lines(drift: dict[str, Any] | None) -> list[str]:
    """The large moves, for the summary."""
    if not drift or drift["problem"]:
        return [f"Drift: {drift['problem']}"] if drift else []
    phrases = [_phrase(Move(**move)) for move in drift["moves"] if move["large"]]
    lines = {"Drift since the previous run": phrases[:_PER_LINE], "More drift": phrases[_PER_LINE:]}
    return [f"{label}: {listed(part, _PER_LINE, '; ')}." for label, part in lines.items() if part]


def _phrase(move: Move) -> str:
    if move.field is None:
        return f"{move.before:,} items then, {move.after:,} now"
    name, before, after = shortened(move.field), percent(move.before), percent(move.after)
    if move.what == "came":
        return f"{name} is new ({after} filled)"
    if move.what == "went":
        return f"{name} is gone (was {before} filled)"
    verb = "rose" if move.after > move.before else "fell"
    return (
        f"the {'fill' if move.what == 'fill' else 'refusal rate'} of {name} {verb} from {before} to {after}"
    )
