"""The short form of the settings: `ADDONS = {"scrapy_tidy.Addon": 100}`."""

from scrapy.settings import BaseSettings

from scrapy_tidy.delivery.destinations import FEED_STORAGES
from scrapy_tidy.formats.registry import FEED_EXPORTERS
from scrapy_tidy.pipelines import PIPELINES

# All are below 300, which Scrapy's template gives a project's own pipeline, so that one sees finished items.
PRIORITIES = dict(zip(PIPELINES, (100, 200, 270, 280, 290), strict=True))


class Addon:
    """Adds the five pipelines, the exporters and the storages. People's own entries win."""

    def update_settings(self, settings: BaseSettings) -> None:
        for pipeline, priority in PRIORITIES.items():
            settings.setdefault_in_component_priority_dict("ITEM_PIPELINES", pipeline, priority)
        for name, components in (("FEED_EXPORTERS", FEED_EXPORTERS), ("FEED_STORAGES", FEED_STORAGES)):
            settings.set(
                name, {**components, **settings.getdict(name)}, settings.getpriority(name) or "addon"
            )
