"""Turn what a Scrapy spider scrapes into data fit to deliver."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrapy_tidy.delivery.destinations import DESTINATIONS
from scrapy_tidy.formats.registry import BY_ANY_NAME

if TYPE_CHECKING:
    from scrapy_tidy.addon import Addon
    from scrapy_tidy.api import Tidy
    from scrapy_tidy.errors import SettingsError, TidyError
    from scrapy_tidy.fields.page import Page
    from scrapy_tidy.loaders import (
        ArticleLoader,
        ContactLoader,
        EventLoader,
        JobLoader,
        ProductLoader,
        TidyLoader,
    )
    from scrapy_tidy.pipelines import (
        CasePipeline,
        CoercePipeline,
        DatePipeline,
        DedupPipeline,
        DuplicateItem,
        EmptyPipeline,
        EncodingPipeline,
        EnrichPipeline,
        EntitiesPipeline,
        InvalidItem,
        NoisePipeline,
        NormalizePipeline,
        PhonePipeline,
        PricePipeline,
        SortPipeline,
        UnicodePipeline,
        UrlPipeline,
        ValidationPipeline,
        WhitespacePipeline,
    )

FEED_EXPORTERS = {
    name: f"scrapy_tidy.exporters.{format.exporter}"
    for name, format in BY_ANY_NAME.items()
    if format.exporter
}

FEED_STORAGES = {scheme: entry.storage for scheme, entry in DESTINATIONS.items()}

__all__ = [
    "FEED_EXPORTERS",
    "FEED_STORAGES",
    "Addon",
    "ArticleLoader",
    "CasePipeline",
    "CoercePipeline",
    "ContactLoader",
    "DatePipeline",
    "DedupPipeline",
    "DuplicateItem",
    "EmptyPipeline",
    "EncodingPipeline",
    "EnrichPipeline",
    "EntitiesPipeline",
    "EventLoader",
    "InvalidItem",
    "JobLoader",
    "NoisePipeline",
    "NormalizePipeline",
    "Page",
    "PhonePipeline",
    "PricePipeline",
    "ProductLoader",
    "SettingsError",
    "SortPipeline",
    "Tidy",
    "TidyError",
    "TidyLoader",
    "UnicodePipeline",
    "UrlPipeline",
    "ValidationPipeline",
    "WhitespacePipeline",
]

_MODULES = {
    "Addon": "addon",
    "Page": "fields.page",
    "SettingsError": "errors",
    "Tidy": "api",
    "TidyError": "errors",
}


def __getattr__(name: str) -> Any:
    """Import each public name when it is first asked for: most of them bring in Scrapy."""
    if name in ("exporters", "processors"):
        return import_module(f"{__name__}.{name}")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _MODULES.get(name, "loaders" if name.endswith("Loader") else "pipelines")
    return getattr(import_module(f"{__name__}.{module}"), name)
