"""When two job adverts, or two events, are one."""

import re
from collections.abc import Hashable, Iterator, Sequence
from sys import intern
from typing import Any, NamedTuple
from zlib import crc32

from scrapy_tidy.dedup.folding import address_words, name_words, words_in
from scrapy_tidy.dedup.keys import Keyed
from scrapy_tidy.dedup.similar.addresses import town_words
from scrapy_tidy.dedup.similar.grouping import Match
from scrapy_tidy.dedup.similar.reading import Labelled
from scrapy_tidy.dedup.similar.words import MOST_WORDS, Words, pair_up
from scrapy_tidy.formats.plain import to_text
from scrapy_tidy.values.names import word_set

_GENDERS = re.compile(r"\b[mwfdxh](?: ?[/|] ?[mwfdxh])+\b|\ball genders?\b|[*:/]-?in\b", re.IGNORECASE)
_FILLERS = frozenset({"the", "a", "an", "and", "of", "at", "in", "for", "with", "to"})
_JOB_WORDS = {
    "sr": "senior",
    "snr": "senior",
    "jr": "junior",
    "jnr": "junior",
    "mgr": "manager",
    "eng": "engineer",
    "engr": "engineer",
    "dev": "developer",
    "asst": "assistant",
    "assoc": "associate",
    "admin": "administrator",
    "rep": "representative",
    "dir": "director",
    "exec": "executive",
    "i": "1",
    "ii": "2",
    "iii": "3",
    "iv": "4",
}
# One board adds these to a title, and another doesn't.
_JOB_NOTES = word_set("remote hybrid onsite full time fulltime permanent urgent new")
_FIRM_NOTES = frozenset({"group", "holdings", "international", "com", "technologies", "uk", "us", "usa"})
# With one of these, a title is of something that goes with the event.
_SIDE_EVENTS = word_set("parking vip after afterparty pre workshop matinee rehearsal kids package")
_SALARY_MARGIN = 1.05


class Job(NamedTuple):
    company: Words
    title: Words
    town: Words
    region: str  # a code, as in "Portland, OR"
    salary: tuple[float, ...]  # the least and the most
    pay_terms: tuple[str, str]  # the currency and the period
    site: str
    advert: str  # its id or URL there
    posted: str
    description: int  # a mark of it, or 0


class Jobs:
    """The same title at the same firm in the same town, for pay that doesn't disagree."""

    def sign(self, record: Keyed) -> Job:
        fields = Labelled(record)
        text, values = fields.text, fields.values
        title = _GENDERS.sub("", text("title")).replace("++", "pp").replace("#", "sharp")
        town, _, rest = text("location").partition("(")[0].partition(",")
        region = "".join(words_in(rest)[:1])
        bounds = values.get("salary"), values.get("salary_max")
        amounts = [float(bound) for bound in bounds if isinstance(bound, float | int)]
        description = words_in(to_text(values.get("description") or values.get("job_description") or ""))
        return Job(
            _significant(name_words(text("company"))),
            _significant([_JOB_WORDS.get(word, word) for word in words_in(title)]),
            town_words(address_words(town)),
            region if len(region) == 2 and region not in ("us", "uk", "gb") else "",
            (min(amounts), max(amounts)) if amounts else (),
            (text("salary_currency"), text("salary_unit")),
            record.site or text("source"),
            to_text(record.values[record.shape.id]) if record.shape.id else text("url"),
            text("date")[:10],
            crc32(" ".join(description).encode(errors="replace")),
        )

    def learn(self, signatures: Sequence[Job]) -> None:
        pass

    def blocks(self, job: Job) -> Iterator[Hashable]:
        if job.company:
            yield job.company[0][:4]
            yield "".join(sorted(job.title)), job.town[:1]

    def orders(self, job: Job) -> tuple[Any, ...]:
        firm = job.company[0][:4]
        return (firm, job.town[:1], job.title), (firm, sorted(set(job.title) - _JOB_NOTES), job.town)

    def match(self, one: Job, other: Job) -> Match | None:
        firms = pair_up(one.company, other.company)
        is_one_firm = firms.is_contained and (
            one.company[0] == other.company[0] or _FIRM_NOTES.issuperset(firms.ours + firms.theirs)
        )
        if not is_one_firm or not (one.title and other.title) or self.conflict(one, other):
            return None
        is_exact, has_town = one.title == other.title, bool(one.town and other.town)
        shared = "company and location" if has_town else "company"
        return Match(
            is_exact + has_town, f"the same {shared}, and {'the same' if is_exact else 'a similar'} title"
        )

    def conflict(self, one: Job, other: Job) -> bool:
        _, ours, theirs = pair_up(one.title, other.title)
        if set(ours + theirs) - _JOB_NOTES - {*one.town, *other.town, *one.company, *other.company}:
            return True
        if one.town and other.town and not _begin_alike(one.town, other.town):
            return True
        if one.region and other.region and one.region != other.region:
            return True
        if one.site == other.site and _are_two_adverts(one, other):
            return True
        if not (one.salary and other.salary):
            return False
        terms = zip(one.pay_terms, other.pay_terms, strict=True)
        is_comparable = all(a == b or not (a and b) for a, b in terms)
        least, most = max(one.salary[0], other.salary[0]), min(one.salary[1], other.salary[1])
        return is_comparable and least > most * _SALARY_MARGIN


def _are_two_adverts(one: Job, other: Job) -> bool:
    """A firm can have several openings with one title, and one board lists each apart."""
    if one.advert and one.advert == other.advert:
        return False
    if one.description and other.description:
        return one.description != other.description
    return bool(one.advert and other.advert and one.posted and other.posted) and one.posted != other.posted


class Event(NamedTuple):
    day: str
    title: Words
    venue: Words
    town: Words
    time: str


class Events:
    """The same title, or a longer form of it, on the same day and at the same time and place."""

    def sign(self, record: Keyed) -> Event:
        text = Labelled(record).text
        day, _, time = text("date").partition("T")
        return Event(
            day,
            _significant(words_in(text("title"))),
            _significant(address_words(text("location"))),
            town_words(address_words(text("city", "town"))),
            time[:5] or "".join(words_in(text("time", "start_time"))),
        )

    def learn(self, signatures: Sequence[Event]) -> None:
        pass

    def blocks(self, event: Event) -> Iterator[Hashable]:
        if event.day and event.title:
            yield from ((event.day, word[:4]) for word in {event.title[0], event.title[-1], *event.venue[:1]})

    def orders(self, event: Event) -> tuple[Any, ...]:
        return (event.title, event.venue), (event.venue, event.title)

    def match(self, one: Event, other: Event) -> Match | None:
        if not one.day or one.day != other.day or self.conflict(one, other):
            return None
        titles, has_venue = pair_up(one.title, other.title), bool(one.venue and other.venue)
        # With no venue to go by, "Yoga" may be anybody's.
        if not (titles.is_contained if has_venue else titles.is_whole and len(titles.shared) > 2):
            return None
        title = "the same" if one.title == other.title else "a similar"
        shared = "date and location" if has_venue else "date"
        return Match(titles.is_whole + has_venue, f"the same {shared}, and {title} title")

    def conflict(self, one: Event, other: Event) -> bool:
        if one.time and other.time and one.time != other.time:
            return True
        if one.town and other.town and not _begin_alike(one.town, other.town):
            return True
        if one.venue and other.venue and not pair_up(one.venue, other.venue).is_contained:
            return True
        _, *sides = pair_up(one.title, other.title)
        notes = {"live", "tickets", "concert", one.day[:4], *one.venue, *other.venue}
        ours, theirs = (set(side) - notes for side in sides)
        return bool(ours and theirs) or any(word in _SIDE_EVENTS or word.isdigit() for word in ours | theirs)


def _significant(words: list[str]) -> Words:
    return tuple(map(intern, [word for word in words if word not in _FILLERS] or words))[:MOST_WORDS]


def _begin_alike(one: Words, other: Words) -> bool:
    """As `London` and `London Bridge` do, but not `York` and `New York`."""
    length = min(len(one), len(other))
    return pair_up(one[:length], other[:length]).is_whole
