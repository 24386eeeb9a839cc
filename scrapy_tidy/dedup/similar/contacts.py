"""When two contacts are one: their names agree, and so does a way to reach them."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
from sys import intern
from typing import Any, NamedTuple

from scrapy_tidy.dedup.folding import fold_code, name_words
from scrapy_tidy.dedup.keys import Keyed
from scrapy_tidy.dedup.similar.addresses import Address, Place, compare_addresses, read_address
from scrapy_tidy.dedup.similar.grouping import Match
from scrapy_tidy.dedup.similar.reading import Labelled
from scrapy_tidy.dedup.similar.words import MOST_WORDS, Words, pair_up
from scrapy_tidy.values.names import word_set

_NAMES = ("name", "business_name", "site_name", "store_name", "place_name", "restaurant_name")
_PHONES = ("phone", "telephone", "tel", "phone_number", "mobile", "phones")
_FILLERS = word_set("the and of at on in for inc llc ltd dr mr mrs ms prof md phd dds esq")
# Words that tell apart the outlets of one building, and the members of one family.
_OUTLETS = word_set(
    """
    bar bistro brasserie buffet cafe club coffee dining grill grille lounge pub restaurant room rooftop
    spa steakhouse terrace hotel pharmacy
    """
)
_HOTELS = word_set("hotel inn resort casino")
_GENERATIONS = word_set("jr sr junior senior ii iii")
_FRONT_DESKS = word_set("info contact hello office sales admin support mail enquiries service kontakt")
_NO_DIGIT = re.compile(r"\D")
_LOCAL_DIGITS = 7
_LONGEST_PERSON = 4  # words. In a short name, a common word such as `Ann` may be all that differs.
_COMMON_FROM = 8  # a word in the names at so many addresses says what a place is, not which


class Names(IntEnum):
    OTHER = 0
    SIBLING = 1  # two of one family, or of one hotel
    OVERLAPPING = 2  # each has words of its own, but those of one say little
    CONTAINED = 3
    CLOSE = 4
    SAME = 5


class Contact(NamedTuple):
    name: Words
    address: Address
    phones: Words  # digits
    emails: Words
    org: Words
    url: str


class Contacts:
    def __init__(self) -> None:
        self._common: frozenset[str] = frozenset()

    def sign(self, record: Keyed) -> Contact:
        fields = Labelled(record)
        text = fields.text
        name = text(*_NAMES) or f"{text('first_name')} {text('last_name')}".strip()
        org = text("org", "company_name")
        if not name:
            name, org = org or text("title"), ""
        digits = (_NO_DIGIT.sub("", each).lstrip("0") for label in _PHONES for each in fields.texts(label))
        return Contact(
            _name(name),
            read_address(
                text("address", "street", "full_address"),
                text("city", "town", "locality"),
                text("zip", "zip_code", "zipcode", "postcode", "postal_code"),
            ),
            tuple(sorted({each for each in digits if len(each) >= _LOCAL_DIGITS - 1})),
            tuple(sorted({each.casefold() for each in fields.texts("email") if "@" in each})),
            _name(org),
            fold_code(text("url")) or "",
        )

    def learn(self, signatures: Sequence[Contact]) -> None:
        places: dict[Hashable, set[str]] = {}
        for each in signatures:
            place = (each.address.number, each.address.street[:1]) if each.address.street else each.phones
            places.setdefault(place, set()).update(each.name)
        counts = Counter(word for words in places.values() for word in words)
        self._common = frozenset(word for word, count in counts.items() if count >= _COMMON_FROM)

    def blocks(self, contact: Contact) -> Iterator[Hashable]:
        yield from (phone[-_LOCAL_DIGITS:] for phone in contact.phones)
        yield from contact.emails
        address = contact.address
        if contact.url:
            yield contact.url
        if address.street:
            yield f"{address.number} {address.street[0][:3]}"
        if contact.name:
            yield "".join(sorted(contact.name))
            if address.number:
                yield f"{address.number}/{contact.name[0][:3]}"
            if contact.org:
                yield from (f"{contact.org[0]}/{word}" for word in (contact.name[0], contact.name[-1]))

    def orders(self, contact: Contact) -> tuple[Any, ...]:
        place = contact.address.street[:1], contact.address.number
        by_name = sorted(contact.name), place, contact.phones, contact.emails, contact.org
        return by_name, (place, contact.name)

    def match(self, one: Contact, other: Contact) -> Match | None:
        place = compare_addresses(one.address, other.address)
        if place is Place.OTHER:
            return None
        phone, email = _share_phone(one, other), _share(one.emails, other.emails)
        agrees = phone is not False and email is not False
        links = {
            "address": place is Place.SAME and (agrees or one.address.number),
            "phone": phone,
            "email": email and (phone is not False or not _is_front_desk(one, other)),
            "URL": agrees and one.url and one.url == other.url,
            "organization": agrees and one.org and pair_up(one.org, other.org).is_whole,
        }
        shared = [name for name, is_shared in links.items() if is_shared]
        if not shared:
            return None
        why = f"the same {' and '.join(shared)}"
        if not (one.name or other.name):
            return Match(0, why) if email and len(shared) > 1 else None
        names = self._compare_names(one, other)
        is_enough = {
            Names.SAME: True,
            Names.CLOSE: email is not False or len(shared) > 1,
            Names.CONTAINED: email is not False and shared != ["organization"],
            Names.OVERLAPPING: email is not False and links["address"],
        }
        if not is_enough.get(names):
            return None
        likeness = "the same" if names is Names.SAME else "a similar"
        return Match(names + len(shared), f"{why}, and {likeness} name")

    def conflict(self, one: Contact, other: Contact) -> bool:
        if compare_addresses(one.address, other.address) is Place.OTHER:
            return True
        return self._compare_names(one, other) is Names.SIBLING

    def _compare_names(self, one: Contact, other: Contact) -> Names:
        if one.name == other.name:
            return Names.SAME
        shared, ours, theirs = pair_up(one.name, other.name, abbreviations=True)
        if all(len(word) == 1 and (word in one.name) != (word in other.name) for word in shared):
            return Names.OTHER  # an initial alone proves nothing
        is_short = max(len(one.name), len(other.name)) <= _LONGEST_PERSON
        if is_short and (len(ours) == len(theirs) == 1 or not _GENERATIONS.isdisjoint(ours + theirs)):
            return Names.SIBLING
        if not _OUTLETS.isdisjoint(ours + theirs):
            is_in_hotel = not _HOTELS.isdisjoint(shared) or _share_phone(one, other) is False
            if is_in_hotel or (ours and theirs):
                return Names.SIBLING
        if not (ours and theirs):
            return Names.CONTAINED if ours or theirs else Names.CLOSE
        # A directory may add the town, the street, or the kind of place.
        place = {*one.address.town, *one.address.street, *other.address.town, *other.address.street}
        shared, ours, theirs = (
            tuple(word for word in words if word not in place and word not in self._common)
            for words in (shared, ours, theirs)
        )
        if is_short or (ours and theirs):
            return Names.OTHER
        return Names.OVERLAPPING if shared or _share_phone(one, other) else Names.OTHER


def _name(text: str) -> Words:
    words = list(dict.fromkeys(name_words(text)))[:MOST_WORDS] if text else []
    return tuple(map(intern, [word for word in words if word not in _FILLERS] or words))


def _share(ours: Words, theirs: Words) -> bool | None:
    """None unless both have some."""
    return not set(ours).isdisjoint(theirs) if ours and theirs else None


def _is_front_desk(one: Contact, other: Contact) -> bool:
    """Whether the only emails that they share are such as `info@`, which branches do."""
    return all(email.partition("@")[0] in _FRONT_DESKS for email in one.emails if email in other.emails)


def _share_phone(one: Contact, other: Contact) -> bool | None:
    """One of them may lack the country or area code."""
    if not (one.phones and other.phones):
        return None
    return any(
        ours.endswith(theirs) or theirs.endswith(ours) for ours in one.phones for theirs in other.phones
    )
