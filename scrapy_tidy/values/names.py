"""Field names as words, whatever their spelling."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*|\d+")
_TOKEN = re.compile(rf"^_|{_WORD.pattern}|[^\w\s-]")  # `_id` is not `id`, nor `C#` `C++`
_LONGEST_NAME = 200


def word_set(text: str) -> frozenset[str]:
    """For a table of words that is written with only spaces between them."""
    return frozenset(text.split())


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:_LONGEST_NAME])]


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """`Job Title`, `jobTitle` and `JOB_TITLE` are all `job_title`."""
    if len(name) > _LONGEST_NAME:
        return name
    return ".".join("_".join(_TOKEN.findall(part)).lower() or part for part in name.split("."))


def split_column(name: str) -> tuple[str, str]:
    """Split a flattened name such as `offer.price` after its last dot. `Avg. price` stays whole."""
    match = "." in name and len(name) <= _LONGEST_NAME and re.fullmatch(r"((?:\w+\.)+)([^\W\d]\w*)", name)
    return (match[1], match[2]) if match else ("", name)
