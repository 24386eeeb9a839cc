"""What a record is known by from one run to the next: in databases, changes and dedup stores."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from scrapy_tidy.dedup.digests import Index, canonical_json, digest
from scrapy_tidy.dedup.fingerprints import Fingerprints
from scrapy_tidy.dedup.folding import fold_code, fold_text
from scrapy_tidy.dedup.keys import Keyed, Keys
from scrapy_tidy.fields.page import Page
from scrapy_tidy.fields.records import MAPPING, Adapter, AdapterFor, Record
from scrapy_tidy.settings.options import Options

_MOST_PATTERNS = 1000


def base_identity(record: Keyed, options: Options, kind: str) -> tuple[bytes, tuple[str, ...]] | None:
    """The first identity that applies, and the fields that it is made of. None: only the whole record does.

    Other programs store these digests, so how they are made must not change.
    """
    values, shape = record.values, record.shape
    parts: list[Any]
    if options.dedup_keys and record.keys:
        parts, names = ["key", record.keys[0].hex()], options.dedup_keys
    elif shape.id and (own_id := fold_code(values[shape.id])):
        source = None if shape.url in values else shape.roles.get("source")
        site = fold_text(values[source]) if source else record.site
        parts, names = ["id", site, own_id], ("source", shape.id) if site else (shape.id,)
    elif url := fold_code(values.get(shape.url)):
        name = shape.roles.get("name") or shape.roles.get("title")
        parts = ["url", url, name and fold_text(values[name])]
        names = (shape.url, name) if name else (shape.url,)
    elif record.keys:
        parts = ["mode", record.keys[0].hex()]
        listed = tuple(name for _, name, _ in shape.naming[:3])
        names = listed or tuple(shape.roles.get(role, role) for role in shape.keys[0])
    else:
        return None
    return digest(canonical_json([kind, *parts])), names


class Identities:
    """Gives each distinct record of one run and one item class a digest of its own."""

    def __init__(self, options: Options, adapter_for: AdapterFor, kind: str = "") -> None:
        self._options, self._kind, self._keys = options, kind, Keys(options, adapter_for, kind)
        self._owners, self._prints = Index(), Fingerprints()
        self.shared: set[bytes] = set()  # the identities that `expect` has found to belong to no one record
        self._key_names: tuple[str, ...] = ()
        self._differences: Counter[tuple[str, ...]] = Counter()
        self._numbers: set[str] = set()
        self.has_shared = False  # whether distinct records have had the same identity

    def of(self, record: Record, page: Page | None, adapter: Adapter = MAPPING) -> bytes:
        """16 bytes. An identical record gets the same again.

        Of distinct records that share an identity, the first keeps it, and the others get a narrower one.
        """
        return self._settle(record, page, adapter, is_expected=False)

    def expect(self, record: Record, page: Page | None, adapter: Adapter = MAPPING) -> None:
        """Show every record before the first `of`, and identities won't depend on the records' order."""
        self._settle(record, page, adapter, is_expected=True)

    def choices(self, record: Record, page: Page | None, adapter: Adapter = MAPPING) -> Iterator[bytes]:
        """The identities that `of` would try, in turn. The last two are of its lasting and whole content."""
        keyed = self._keys.read(record, page, adapter)
        base = base_identity(keyed, self._options, self._kind)
        return self._choices(base[0] if base else None, keyed, record, page, adapter)

    def comparable(self, record: Record, page: Page | None, adapter: Adapter = MAPPING) -> Record:
        """The values to compare with those of another day's run."""
        return self._keys.comparer.lasting(record, page, adapter)

    def note(self) -> str | None:
        """For the summary, if distinct records shared an identity."""
        added, rest = [], self._differences
        while rest:
            counts: Counter[str] = Counter()
            for names, count in rest.items():
                counts.update(dict.fromkeys(names, count))
            added.append(min(counts, key=lambda name: (-counts[name], name in self._numbers, name)))
            rest = Counter({names: count for names, count in rest.items() if added[-1] not in names})
        if not added:
            return None
        return (
            f"Some different records have the same {' and '.join(self._key_names)}. All are kept. To follow "
            f"each from run to run, add {' and '.join(added)} to the key: "
            f"TIDY_DEDUP_KEYS = {[*self._key_names, *added]}."
        )

    def _settle(self, record: Record, page: Page | None, adapter: Adapter, *, is_expected: bool) -> bytes:
        keyed = self._keys.read(record, page, adapter)
        base, names = base_identity(keyed, self._options, self._kind) or (None, ())
        print_id, is_used = self._prints.add(keyed), False
        for identity in self._choices(base, keyed, record, page, adapter):
            if self._owners.add(identity, print_id, if_new=True):
                is_used = True
            elif differing := self._differing(self._owners.find(identity)[0], print_id):
                self._count(names, differing, keyed)
                self.has_shared = True
                if is_expected:
                    self.shared.add(identity)
                continue
            if not is_expected and identity not in self.shared:
                break
        if not is_used:
            self._prints.forget(print_id)
        return identity

    def _choices(
        self, base: bytes | None, keyed: Keyed, record: Record, page: Page | None, adapter: Adapter
    ) -> Iterator[bytes]:
        """Ever narrower identities. Those that last longer come first: a URL outlives a price."""
        if base:
            yield base
            yield digest(base + canonical_json(["url", fold_code(keyed.values.get(keyed.shape.url))]))
        lasting, start = self.comparable(record, page, adapter), base or self._kind.encode()
        if base:
            kinds = self._keys.layout_of(record, adapter).fields.kinds
            texts = {
                str(name): fold_text(value)
                for name, value in lasting.items()
                if type(value) is str and kinds[name] in ("text", "id", None)
            }
            yield digest(base + canonical_json(["texts", texts]))
        yield digest(start + canonical_json(["record", _numbers_as_text(lasting)]))
        yield digest(start + keyed.content())

    def _differing(self, print_id: int, other: int) -> tuple[str, ...]:
        return self._prints.get(print_id).differences(self._prints.get(other)).names

    def _count(self, key_names: tuple[str, ...], differing: tuple[str, ...], keyed: Keyed) -> None:
        differing = tuple(name for name in differing if name not in key_names)
        if key_names and differing and (differing in self._differences or self._has_room()):
            self._key_names = self._key_names or key_names
            self._differences[differing] += 1
            self._numbers.update(name for name in differing if type(keyed.values.get(name)) is not str)

    def _has_room(self) -> bool:
        return len(self._differences) < _MOST_PATTERNS


def _numbers_as_text(values: Record) -> Record:
    """106 and "106" are the same: a column keeps its text on a day when one of its values is no number."""
    return {
        name: str(value).removesuffix(".0") if type(value) in (int, float) else value
        for name, value in values.items()
    }
