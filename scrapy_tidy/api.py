"""`Tidy`, for cleaning from Python. It imports Scrapy only if it is handed an item that isn't a dict."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

from scrapy_tidy.errors import SettingsError, TidyError
from scrapy_tidy.fields.columns import Columns
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MAPPING, Adapter, as_plain
from scrapy_tidy.fields.settings import parse_options
from scrapy_tidy.run.ending import Delivery, Ending
from scrapy_tidy.run.own_files import check_own_files
from scrapy_tidy.run.records import deliver_records
from scrapy_tidy.run.run import Run, entry_for
from scrapy_tidy.run.steps import Steps
lazy from scrapy_tidy.crawl.items import adapter_for

logger = logging.getLogger(__name__)

_ITEM_MARKS = ("keys", "__dataclass_fields__", "__attrs_attrs__", "model_fields")


def _adapter_for(cls: type) -> Adapter | None:
    if cls is dict:
        return MAPPING
    if not any(hasattr(cls, mark) for mark in _ITEM_MARKS):
        return None
    return adapter_for(cls)


def _checked(page: Any) -> Page | None:
    if page is None or isinstance(page, Page):
        return page
    raise TypeError(f"page is a scrapy_tidy.Page, such as Page(url=...), not {type(page).__name__}")


class Tidy:
    """The pipelines' engine, in Python. An option is a setting's name in lower case, without `TIDY_`.

    >>> Tidy(mode="product").clean({"name": " Kettle ", "price": "$5"})
    {'name': 'Kettle', 'price': 5.0, 'currency': 'USD', 'raw_price': '$5'}
    """

    def __init__(self, **options: Any) -> None:
        self._options = parse_options(**options)
        if self._options.transform or self._options.webhook:
            raise SettingsError("transform and webhook follow stored feeds, so they are for crawls only")
        check_own_files(self._options)
        self.summary: list[str] = []  # of the last finished run

    def clean(self, record: Any, page: Page | None = None) -> dict[Any, Any]:
        """A new, normalized dict. What a field shows here settles its later values from the same site."""
        if type(record) is dict:
            return self._steps.kind_of(MAPPING).normalizer.clean(record, _checked(page))
        entry = entry_for(record, _checked(page), _adapter_for)
        clean = self._steps.kind_of(entry.adapter).normalizer.clean(
            entry.record, page, entry.adapter or MAPPING
        )
        plain: dict[Any, Any] = as_plain(clean, _adapter_for)
        return plain

    def run(self, records: Iterable[Any], page: Page | None = None) -> Iterator[dict[Any, Any]]:
        """Yield records through all five steps. Each call is a run of its own.

        A list is read as a whole first, so that each column has one type. After the last record, this commits
        the keys to the dedup store, or raises TidyError for a missed gate, a failed write or a failed store.
        """
        with closing(Run(self._options, adapter_for=_adapter_for)) as run:
            ending = Ending(run)
            run.open_store()
            for entry in deliver_records(run, ending, records, _checked(page)):
                yield entry.record if entry.adapter is MAPPING else as_plain(entry.record, _adapter_for)
            outcome = ending.finish(Delivery())
        self.summary = outcome.summary
        logger.info("%s", "\n".join(outcome.summary))
        if outcome.failures:
            raise TidyError(" ".join(outcome.failures))

    @cached_property
    def _steps(self) -> Steps:
        """Those of `clean`, which never has a whole column to judge."""
        return Steps(self._options, Columns(typed_as_wholes=False), _adapter_for, has_clock=True)
