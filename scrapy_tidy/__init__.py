"""Turn what a Scrapy spider scrapes into data fit to deliver."""

lazy from scrapy_tidy import exporters, processors  # noqa: F401
lazy from scrapy_tidy.addon import Addon
lazy from scrapy_tidy.api import Tidy
lazy from scrapy_tidy.delivery.destinations import FEED_STORAGES
lazy from scrapy_tidy.errors import SettingsError, TidyError
lazy from scrapy_tidy.fields.page import Page
lazy from scrapy_tidy.formats.registry import FEED_EXPORTERS
lazy from scrapy_tidy.loaders import (
    ArticleLoader,
    ContactLoader,
    EventLoader,
    JobLoader,
    ProductLoader,
    TidyLoader,
)
lazy from scrapy_tidy.pipelines import (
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
