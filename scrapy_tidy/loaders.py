"""Item loaders on the pipelines' engine. They collect text as it is, and clean the whole item at the end."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, ClassVar, Self, cast

from itemloaders.utils import arg_to_iter
from scrapy.loader import ItemLoader

from scrapy_tidy.crawl.blanks import blank_item
from scrapy_tidy.crawl.items import adapter_for
from scrapy_tidy.crawl.loading import Cleaner, surroundings
from scrapy_tidy.crawl.nodes import count_pieces, own_processors
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MAPPING, Adapter, Record, is_empty
from scrapy_tidy.fields.withheld import Withheld

_Rules = str | Iterable[str]
_NO_INPUT_PROCESSOR = ItemLoader.default_input_processor
_NO_OUTPUT_PROCESSOR = ItemLoader.default_output_processor


class _Collected:
    """What a loader, and those nested in it, have collected for each field."""

    def __init__(self) -> None:
        self.values: dict[str, list[Any]] = {}
        self.first_counts: dict[str, int] = {}  # how many came from its first call; later ones are fallbacks
        self.piece_counts: dict[str, int] = {}  # how many of those are the text nodes beneath one element
        self.replaced: set[str] = set()


class TidyLoader(ItemLoader):
    """An ItemLoader whose `load_item()` gives a new, normalized item. A field's own processors run first."""

    default_item_class: type = dict
    mode: ClassVar[str | None] = None  # None: the crawl's TIDY_MODE
    _count_pieces: Callable[[int], int] | None = None  # set while a CSS or XPath call runs

    def __init__(
        self, item: Any = None, selector: Any = None, response: Any = None, parent: Any = None, **context: Any
    ) -> None:
        if selector is None and response is not None:
            selector = getattr(response, "selector", None)  # already parsed, unlike ItemLoader's own
        if item is None:
            item = blank_item(self.default_item_class) if parent is None else parent.item
        # ItemLoader gets an empty dict: it can't make every kind of item, and we keep the values ourselves.
        super().__init__(
            None if self.default_item_class is dict else {}, selector, response, parent, **context
        )
        self._item = self.context["item"] = item
        self._own_processors = own_processors(type(self), type(item))  # type: ignore[arg-type]
        self._collected: _Collected = parent._collected if isinstance(parent, TidyLoader) else _Collected()

    @property
    def item(self) -> Any:
        return self._item

    def add_value(
        self, field_name: str | None, value: Any, *processors: Any, re: Any = None, **kw: Any
    ) -> Self:
        if processors or re:
            value = self.get_value(value, *processors, re=re, **kw)
        if value is None:
            return self
        if field_name:
            self._collect(field_name, value)
        else:
            for name, each in value.items():
                self._collect(name, each)
        return self

    def replace_value(
        self, field_name: str | None, value: Any, *processors: Any, re: Any = None, **kw: Any
    ) -> Self:
        value = self.get_value(value, *processors, re=re, **kw)
        if value is None:
            return self
        collected = self._collected
        for name, each in ({field_name: value} if field_name else value).items():
            for table in (collected.values, collected.first_counts, collected.piece_counts):
                table.pop(name, None)
            collected.replaced.add(name)
            self._collect(name, each)
        return self

    def add_css(self, field_name: str | None, css: _Rules, *processors: Any, **kw: Any) -> Self:
        return self._select(super().add_css, "css", field_name, css, processors, kw)

    def replace_css(self, field_name: str | None, css: _Rules, *processors: Any, **kw: Any) -> Self:
        return self._select(super().replace_css, "css", field_name, css, processors, kw)

    def add_xpath(self, field_name: str | None, xpath: _Rules, *processors: Any, **kw: Any) -> Self:
        return self._select(super().add_xpath, "xpath", field_name, xpath, processors, kw)

    def replace_xpath(self, field_name: str | None, xpath: _Rules, *processors: Any, **kw: Any) -> Self:
        return self._select(super().replace_xpath, "xpath", field_name, xpath, processors, kw)

    def load_item(self) -> Any:
        withheld = Withheld()
        cleaner, adapter, scraped, record = self._clean(counts=True, withheld=withheld)
        item = adapter.rebuild(self.item, record)
        cleaner.note_loaded(item, scraped, record, withheld)
        return item

    def get_output_value(self, field_name: str) -> Any:
        *_, record = self._clean(counts=False)
        return record.get(field_name)

    def get_collected_values(self, field_name: str) -> list[Any]:
        return self._collected.values.get(field_name, [])

    def get_input_processor(self, field_name: str) -> Callable[..., Any]:
        try:
            return super().get_input_processor(field_name)
        except KeyError:  # a field that the item's class lacks
            return _unbound(self.default_input_processor)

    def get_output_processor(self, field_name: str) -> Callable[..., Any]:
        try:
            return super().get_output_processor(field_name)
        except KeyError:
            return _unbound(self.default_output_processor)

    def _select(
        self,
        method: Callable[..., Any],
        language: str,
        field_name: str | None,
        rules: _Rules,
        processors: tuple[Any, ...],
        options: dict[str, Any],
    ) -> Self:
        """Runs one of ItemLoader's CSS or XPath methods, so that `_collect` can ask about its rules."""
        rules = [rules] if isinstance(rules, str) else list(rules)

        def select(rule: str) -> Any:
            variables = {name: value for name, value in options.items() if name != "re"}
            return getattr(self.selector, language)(rule, **(variables if language == "xpath" else {}))

        self._count_pieces = partial(count_pieces, select, rules) if field_name else None
        try:
            method(field_name, rules, *processors, **options)
        finally:
            self._count_pieces = None
        return self

    def _collect(self, name: str, value: Any) -> None:
        values, first_counts = self._collected.values, self._collected.first_counts
        attribute = f"{name}_in"
        if (
            attribute in self._own_processors
            or attribute in self.__dict__
            or self.default_input_processor is not _NO_INPUT_PROCESSOR
        ):
            value = self._process(name, list(arg_to_iter(value)), self.get_input_processor(name))
        if type(value) is str and name not in values and value.strip():  # as most are
            values[name], first_counts[name] = [value], 1
            return
        if not (given := list(arg_to_iter(value))):
            return
        kept = values.setdefault(name, [])
        for each in given:
            if each is not None and (type(each) is not str or each.strip()):
                kept.append(each)
        if kept and name not in first_counts:
            first_counts[name] = len(kept)
            if self._count_pieces and len(kept) > 1:
                self._collected.piece_counts[name] = self._count_pieces(len(kept))

    def _process(self, name: str, values: list[Any], processor: Callable[..., Any]) -> Any:
        try:
            return self.get_value(values, processor)
        except ValueError as error:
            raise ValueError(f"field={name!r}: {error}") from error.__cause__

    def _clean(
        self, *, counts: bool, withheld: Withheld | None = None
    ) -> tuple[Cleaner, Adapter, Record, Record]:
        """Gives the cleaner, the item's adapter, the record as scraped, and the record as cleaned."""
        cleaner, page = surroundings(self.context, self.mode)
        item = self.item
        adapter = adapter_for(type(item)) or MAPPING
        given = adapter.open(item)
        scraped = self._scraped(cleaner, page, item, given)
        record = cleaner.clean(scraped, page, adapter, given=given, counts=counts, withheld=withheld)
        return cleaner, adapter, scraped, record

    def _scraped(self, cleaner: Cleaner, page: Page | None, item: Any, given: Record) -> Record:
        """The item's own values, with one value, or one list, for each field that was collected."""
        record, cls, collected = dict(given), type(item), self._collected
        processes_all = self.default_output_processor is not _NO_OUTPUT_PROCESSOR
        for name, values in collected.values.items():
            attribute = f"{name}_out"
            if not values:
                record.setdefault(name, None)
            elif processes_all or attribute in self._own_processors or attribute in self.__dict__:
                if (value := self._process(name, values, self.get_output_processor(name))) is not None:
                    record[name] = value
            else:
                earlier = None
                # A mapping has no defaults, so its value was scraped too, and comes first.
                if name in record and isinstance(item, Mapping) and name not in collected.replaced:
                    earlier = [each for each in arg_to_iter(record[name]) if not is_empty(each)]
                    values = earlier + values
                combiner = cleaner.combiners[cls, name]
                if combiner.is_list:
                    record[name] = list(values)
                elif len(values) == 1:
                    record[name] = values[0]
                elif earlier:
                    record[name] = combiner.combine(values, len(earlier), 0, page)
                else:
                    counts = collected.first_counts.get(name, 1), collected.piece_counts.get(name, 0)
                    record[name] = combiner.combine(values, *counts, page)
        return record


def _unbound(processor: Any) -> Callable[..., Any]:
    """A plain function that is set on a loader's class takes no `self`, as in ItemLoader."""
    is_plain_function = "." not in getattr(processor, "__qualname__", ".")
    return cast(
        "Callable[..., Any]", getattr(processor, "__func__", processor) if is_plain_function else processor
    )


class ProductLoader(TidyLoader):
    mode = "product"


class ContactLoader(TidyLoader):
    mode = "contact"


class JobLoader(TidyLoader):
    mode = "jobs"


class EventLoader(TidyLoader):
    mode = "events"


class ArticleLoader(TidyLoader):
    mode = "article"
