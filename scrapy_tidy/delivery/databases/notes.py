"""What a database has to tell the summary."""

from collections.abc import Sequence

from scrapy_tidy.report import wording

_MOST_NAMES = 12


class Notes:
    """Sentences, each said once however often it is added."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def add(self, text: str, *names: str) -> None:
        """Names that are given with the same text are listed after it."""
        self._names.setdefault(text, {}).update(dict.fromkeys(names))

    def sentences(self) -> list[str]:
        return [
            f"{text}: {listed(list(names))}." if names else f"{text}." for text, names in self._names.items()
        ]


def listed(names: Sequence[str]) -> str:
    return wording.listed(list(map(wording.printable, names)), _MOST_NAMES)
