"""What one column has proved on each site: its decimal separator, or its order of day and month."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from scrapy_tidy.fields.context import Context, Site
from scrapy_tidy.fields.reading import NO_CONVENTIONS, Conventions, Reading
from scrapy_tidy.fields.steps import Read

CLASH = ""  # in place of a convention, once values have proved two
# Each example keeps its record in memory. So most sites have only one.
_MAX_SITES = 1000
_MAX_SITES_WITH_MANY = _MANY_EXAMPLES = 30

# Takes the number of values, an example's reading and context, and the topic that proved it wrong.
OnContradiction = Callable[[int, Reading, Context, str], None]


class _Example(NamedTuple):
    read: Read
    reading: Reading
    context: Context

    def holds_under(self, shown: Conventions) -> bool:
        return _outcome(self.read(self.reading.scraped, self.context, shown)) == _outcome(self.reading)


_outcome = attrgetter("value", "derived", "keeps_raw", "guess", "refusal", "type", "proves")


class ProofsByHost(dict[Site, Conventions]):
    """For a job that release 0.1.0 began, which didn't keep a site's languages apart."""

    def __init__(self, by_host: Mapping[str | None, Conventions] | None = None) -> None:
        self._by_host = by_host or {}

    def get(self, site: Site, default: Any = None) -> Any:
        return super().get(site) or self._by_host.get(site.host, default)


class Evidence:
    """Records the decimal separator or date order that one column's values prove on each site.

    The result doesn't depend on the order of the proofs.
    """

    def __init__(self) -> None:
        self.shown: dict[Site, Conventions] = {}
        self.open_values: Counter[Site] = Counter()  # those that a new proof on their site could change
        self.outdated: set[str] = set()  # the topics that were proved only after values had needed them
        self._needs: set[tuple[Site, str | None]] = set()  # the topics on which values have been open
        self._examples: dict[Site, list[_Example]] = {}
        # What `learn` was last given. Most values prove what the one before did.
        self.latest: object = None
        self.latest_site: Site | None = None

    def rely(self, read: Read, reading: Reading, context: Context) -> None:
        """Take note of a reading that rests on what has been proved so far."""
        site = context.site
        self.open_values[site] += 1
        self._needs.add((site, reading.topic))
        sites, examples = len(self._examples), self._examples.get(site)
        if examples is None and sites < _MAX_SITES:
            self._examples[site] = [_Example(read, reading, context)]
        elif examples and len(examples) < _MANY_EXAMPLES and sites <= _MAX_SITES_WITH_MANY:
            examples.append(_Example(read, reading, context))

    def learn(self, site: Site, proofs: Iterable[tuple[str, str]], on_contradiction: OnContradiction) -> None:
        self.latest, self.latest_site = proofs, site
        shown = before = self.shown.get(site, NO_CONVENTIONS)
        for topic, convention in proofs:
            if shown.get(topic) not in (convention, CLASH):
                shown = {**shown, topic: CLASH if topic in shown else convention}
        if shown is before:
            return
        self.shown[site] = shown
        count, examples = self.open_values[site], self._examples.get(site, [])
        if count == len(examples) and all(each.holds_under(shown) for each in examples):
            return  # The proof only confirms them, so nothing needs to be read again.
        del self.open_values[site]
        topics = [topic for topic in shown if shown[topic] != before.get(topic)]
        self.outdated.update(topics)
        for read, reading, context in self._examples.pop(site, [])[:1]:
            if read(reading.scraped, context, shown).value != reading.value:
                on_contradiction(count, reading, context, topics[0])

    def forget_values(self) -> None:
        """Keep the proofs, and nothing that rested on them."""
        for each in (self.open_values, self.outdated, self._examples):
            each.clear()

    @property
    def sites(self) -> set[Site]:
        """Those on which conventions have mattered."""
        return {*self.shown, *(site for site, _ in self._needs)}

    def proved(self, topic: str) -> set[str]:
        """On any site."""
        return {shown[topic] for shown in self.shown.values() if topic in shown}

    def sole_convention(self, topic: str) -> str | None:
        """The one that has been proved wherever a value needed one. Only that is safe to declare."""
        conventions = {each for shown in self.shown.values() for each in shown.values()}
        is_met = all((need or topic) in self.shown.get(site, NO_CONVENTIONS) for site, need in self._needs)
        return conventions.pop() or None if is_met and len(conventions) == 1 and self.proved(topic) else None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_examples": {}}
