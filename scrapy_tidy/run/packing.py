"""Any item as bytes, and back again as an instance of its own class."""

import io
import pickle
from collections.abc import Callable, Iterator
from secrets import token_hex
from types import SimpleNamespace
from typing import Any, NoReturn

import orjson

from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import AdapterFor, Record, as_plain
from scrapy_tidy.formats.plain import SCALARS, to_json, to_text
from scrapy_tidy.run.entry import Origin

_WALKED = SCALARS | {bytes, dict, list, tuple, set, frozenset}
# Where release 0.1.0 had the classes that its pickles name.
_MOVED = {"scrapy_tidy.records.page": "scrapy_tidy.fields.page"}


class Packer:
    """Pickles items for the journal.

    What can't be pickled is stored as its text. It also stays in memory, as `keep` gives it.
    """

    def __init__(self, adapter_for: AdapterFor, keep: Callable[[Any], Any] = lambda value: value) -> None:
        self.adapter_for, self._keep, self._process = adapter_for, keep, token_hex(4)
        self._kept: dict[str, Any] = {}
        self._built_ins = _BuiltInsPickler()
        self.has_lost_classes = False  # whether something could not be unpacked as what it was
        self._sound_classes: set[type] = set()  # whose items have survived the trip both ways

    def pack_item(self, item: Any, record: Record) -> tuple[bytes, bytes | None]:
        """The item as a pickle and, unless any program can read that, as JSON. `record` has its fields."""
        if type(item) is dict and (data := self._built_ins.bytes_of(item)):
            return data, None
        is_plain = self._built_ins.bytes_of(record) is not None
        data = _pickled(item, check=not (is_plain and type(item) in self._sound_classes))
        if data:
            self._sound_classes.add(type(item))
        else:
            data = self.pack(item)
            item = self.unpack(data) or item  # its iterators have been used up
        return data, to_json(record if is_plain and record else as_plain(item, self.adapter_for))

    def pack_page(self, page: Page) -> bytes:
        """As a tuple, which is many times quicker than its class."""
        parts = page.url, page.base_url, page.language, page.fetched_at
        return _pickled(parts, check=False) or self.pack(parts)

    def unpack_page(self, data: bytes) -> Page | None:
        page = self.unpack(data)
        return Page(*page) if type(page) is tuple else page

    def pack_origin(self, origin: Origin) -> bytes:
        """Most need only their record."""
        is_bare = origin.item_class is dict and origin.is_bare
        return (is_bare and self._built_ins.bytes_of(origin.record)) or self.pack(
            (origin.record, origin.item_class, origin.loader_mode, origin.edits, origin.skipped)
        )

    def unpack_origin(self, data: bytes) -> Origin | None:
        parts = self.unpack(data)
        return Origin(parts, dict) if type(parts) is dict else Origin(*parts) if parts else None

    def pack(self, value: Any) -> bytes:
        if data := _pickled(value):
            return data
        try:
            data = _Pickler(self._stand_in).bytes_of(value)
            _Unpickler(data, self._kept).load()
        except Exception:  # Its own code failed, or it is nested too deeply.
            data = _Pickler(lambda part: self._name_of(part) if part is value else None).bytes_of(value)
        return data

    def unpack(self, data: bytes, json: bytes | None = None) -> Any:
        try:
            return pickle.loads(data)
        except Exception:  # It has stand-ins, or names a class that has moved.
            try:
                return _Unpickler(data, self._kept).load()
            except Exception:  # This process doesn't have the item's class.
                self.has_lost_classes = True
                return json and orjson.loads(json)

    def _stand_in(self, value: Any) -> Any:
        if type(value) in _WALKED or self.adapter_for(type(value)) or _pickled(value):
            return None
        if isinstance(value, type):  # a local class, whose text would be of no use
            self._kept[f"{self._process}-{id(value)}"] = value
            return f"{self._process}-{id(value)}"
        return list(value) if isinstance(value, Iterator) else (self._name_of(value), to_text(value))

    def _name_of(self, value: Any) -> str:
        name = f"{self._process}-{len(self._kept)}"
        self._kept[name] = self._keep(value)
        return name


class _BuiltInsPickler(pickle.Pickler):
    """Pickles only what is made of built-in types, and so runs no code, and can be read by any program."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        super().__init__(SimpleNamespace(write=self._parts.append))

    def reducer_override(self, value: Any) -> NoReturn:
        raise TypeError

    def bytes_of(self, value: Any) -> bytes | None:
        try:
            self.dump(value)
            return b"".join(self._parts)
        except TypeError, RecursionError:
            return None
        finally:
            self._parts.clear()
            self.clear_memo()


class _Pickler(pickle.Pickler):
    def __init__(self, stand_in: Callable[[Any], Any]) -> None:
        self._stand_in, self._file = stand_in, io.BytesIO()
        super().__init__(self._file)

    def persistent_id(self, value: Any) -> Any:
        return self._stand_in(value)

    def bytes_of(self, item: Any) -> bytes:
        self.dump(item)
        return self._file.getvalue()


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, kept: dict[str, Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._kept = kept

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(_MOVED.get(module, module), name)

    def persistent_load(self, stand_in: Any) -> Any:
        """A stand-in is an iterator's values, a kept value's name and text, or a kept item's name."""
        if isinstance(stand_in, list):
            return iter(stand_in)
        return self._kept.get(*stand_in) if isinstance(stand_in, tuple) else self._kept[stand_in]


def _pickled(value: Any, *, check: bool = True) -> bytes | None:
    """None unless the value survives the trip both ways."""
    try:
        data = pickle.dumps(value)
        if check:
            pickle.loads(data)
    except Exception:  # Pickling runs the value's own code.
        return None
    return data
