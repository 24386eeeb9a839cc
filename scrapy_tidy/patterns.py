"""Regular expressions that are compiled on first use, so that a run pays only for those that it needs."""

import re
from typing import Any, cast

_ATTRIBUTES = ("groupindex", "match", "fullmatch", "search", "findall", "finditer", "split", "sub", "subn")


def lazy_regex[Text: (bytes, str)](pattern: Text, flags: int = 0) -> re.Pattern[Text]:
    """Like `re.compile`, but the result has only `pattern`, `groupindex` and the methods that match text."""
    return cast("re.Pattern[Text]", _Waiting(pattern, flags))


class _Compiled:
    """Holds a compiled pattern's own methods, so that a call goes straight to them."""


class _Waiting:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        if name not in _ATTRIBUTES:
            raise AttributeError(name)
        compiled = re.compile(self.pattern, self._flags)
        for each in _ATTRIBUTES:
            setattr(self, each, getattr(compiled, each))
        # Python finds attributes faster in a class that has no __getattr__.
        self.__class__ = _Compiled  # type: ignore[assignment]
        return getattr(compiled, name)
