"""Where a value comes from: a language and a region, and the conventions that follow from them."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

lazy import babel
lazy from babel.core import get_global
lazy from babel.localedata import exists

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.names import word_set

_TAG = lazy_regex(
    r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:[-_.@,;\s].*)?",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)

# Country domains that are sold worldwide, and so say nothing about a site's country.
_VANITY_DOMAINS = word_set(
    "ac ad ai as bz cc cd co dj fm gg im io la ly me ms nu sc sh so sr su tk to tv vc ws"
)
_REGISTRY_LABELS = frozenset({"com", "edu", "gob", "gov", "net", "org"})


@dataclass(frozen=True, eq=False)
class Locale:
    """Get one from `locale_for`: they are shared, so that each is a cheap cache key."""

    language: str | None = None
    script: str | None = None
    region: str | None = None  # stated by a language tag or a country domain
    chosen: bool = False  # by the user, so it outranks what a field has shown
    overruled: bool = False  # the page said en-US, and its country domain was believed instead

    @cached_property
    def likely_region(self) -> str | None:
        """The stated region, else the one where the language is mostly spoken."""
        if self.region or not self.language:
            return self.region
        return _likely(f"{self.language}_{self.script}")[2] or _likely(self.language)[2]

    @cached_property
    def conventions(self) -> babel.Locale | None:
        """The CLDR locale for separators and date order. A pair it lacks (en-BR) follows its region."""
        names = [f"{self.language}_{self.script}_{self.region}", f"{self.language}_{self.region}"]
        if self.region:
            language, script, _ = _likely(f"und_{self.region}")
            language = language or "en"  # CLDR leaves out the regions that follow its default
            script = script or "Latn"
            own_script = _likely(f"{self.language}_{self.region}")[1] or _likely(self.language or "")[1]
            names += [f"{self.language}_{own_script}_{self.region}"]
            names += [f"{language}_{self.region}", f"{language}_{script}_{self.region}"]
        names += [f"{self.language}_{self.script}", str(self.language)]
        return next((babel.Locale.parse(name) for name in names if "None" not in name and exists(name)), None)


UNKNOWN = Locale()


def _likely(name: str) -> tuple[str | None, str | None, str | None]:
    return split_tag(get_global("likely_subtags").get(name, ""))


def split_tag(tag: str | None) -> tuple[str | None, str | None, str | None]:
    """Split `zh-Hant-TW` or `de_DE.UTF-8` into language, script and region."""
    match = _TAG.fullmatch(tag.strip()) if tag else None
    if not match or match[1].lower() in ("und", "mul", "zxx"):
        return None, None, None
    language, script, region = match.groups()
    region = region and region.upper()
    return language.lower(), script and script.title(), "GB" if region == "UK" else region


def is_known_tag(tag: str) -> bool:
    language, _, region = split_tag(tag)
    if language is None or not (exists(language) or language in get_global("language_aliases")):
        return False
    return region is None or region.isdigit() or region in get_global("territory_languages")


def region_of_host(host: str) -> str | None:
    *labels, last = host.rstrip(".").lower().split(".")
    if not labels or len(last) != 2 or (last in _VANITY_DOMAINS and labels[-1] not in _REGISTRY_LABELS):
        return None
    region = "GB" if last == "uk" else last.upper()
    return region if region in get_global("territory_languages") else None


@lru_cache(maxsize=4096)
def locale_for(tag: str | None = None, host: str | None = None, chosen: bool = False) -> Locale:
    """The locale of a language tag. Its own region beats the host's, except in many templates' en-US."""
    language, script, region = split_tag(tag)
    country = region_of_host(host) if host and not chosen else None
    overruled = (language, region) == ("en", "US") and country not in (None, "US")
    if overruled or not region:
        region = country
    return _shared(language, script, region, chosen, overruled) if language or region else UNKNOWN


_shared = lru_cache(maxsize=1024)(Locale)
