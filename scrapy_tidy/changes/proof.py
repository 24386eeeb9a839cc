"""Gone needs proof: says why a record's absence from a run may mean nothing."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field

FAILURES = "the site had failures"
NO_ITEMS = "the site gave no items"
NO_KIND = "no item of their class came"
NOT_DELIVERED = "scraped, but dropped"
OTHER_ARGUMENTS = "last seen with other spider arguments"

_MANY_SITES = 20


@dataclass
class Coverage:
    """What is known of how much of its sites a run has seen."""

    gap: str | None = None  # why it may have missed records of any site
    failing_sites: Set[str] = field(default_factory=set)
    has_pages: bool = True  # without them, a record's site is only that of its own URL


class Proof:
    def __init__(self, coverage: Coverage, items_by_site: dict[str, int]) -> None:
        self._gap, self._sites = coverage.gap, items_by_site
        self._failing = coverage.failing_sites
        self._above_failing = {parent for site in self._failing for parent in _with_parents(site)}
        # A directory's or a news list's URLs lead all over the web, and don't tell what was scraped.
        singles = sum(count == 1 for count in items_by_site.values())
        self._are_links = not coverage.has_pages and singles > max(_MANY_SITES, len(items_by_site) / 2)

    def doubt(self, site: str, own_site: str | None) -> str | None:
        """None if a record that is missing is gone. `site` is where it was scraped."""
        if self._gap:
            return self._gap
        if self._has_failed(filter(None, (site, own_site))) or (self._failing and not site):
            return FAILURES
        is_covered = site in self._sites or self._are_links or (not site and self._sites)
        return None if is_covered else NO_ITEMS

    def _has_failed(self, sites: Iterable[str]) -> bool:
        """A failure of api.shop.com counts for shop.com, and the other way round."""
        return any(
            site in self._above_failing or not self._failing.isdisjoint(_with_parents(site)) for site in sites
        )


def _with_parents(site: str) -> Iterator[str]:
    while site:
        yield site
        site = site.partition(".")[2]
