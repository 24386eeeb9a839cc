"""What the XLSX writer learns of a column as rows pass: how wide it must be, and whether it holds links."""

import re
from decimal import Decimal
from unicodedata import east_asian_width

_MIN_WIDTH, _MAX_WIDTH = 8, 60
_MARGIN = 2
_NAME_OF_LINKS = re.compile(r"(?i:url|link|href|website)(?![a-rt-z])")


class SheetColumn:
    """`field` is the name in the records, which the `fields` option may give another `heading`."""

    def __init__(self, heading: str, field: str, letters: str) -> None:
        self.heading = heading
        self.field = field
        self.letters = letters
        self.is_raw = str(field).rpartition(".")[2].startswith("raw_")
        self.width = _MIN_WIDTH
        self.longest_text = 0
        # Prices of two decimals between these are known to fit.
        self._prices: tuple[float | Decimal, float | Decimal] = (-99, 999)
        self.text_count = self.url_count = 0
        # The style of its URLs, whose look is settled after the last row.
        self.url_style = ""
        self.fit(_text_width(heading) * 1.1 + 2)  # It is bold, and the filter's button needs room.

    @property
    def has_links(self) -> bool:
        """Whether it is a field of URLs, and not one of prose in which a value happens to be one."""
        return self.url_count * 2 >= self.text_count or bool(_NAME_OF_LINKS.search(str(self.field)))

    def fit(self, digits: float) -> None:
        """Make room for something as wide as this many digits."""
        if digits + _MARGIN > self.width:
            self.width = min(round(digits) + _MARGIN, _MAX_WIDTH)

    def fit_price(self, amount: float | Decimal, decimals: int) -> None:
        lowest, highest = self._prices
        if decimals != 2 or not lowest <= amount <= highest:
            self.fit(len(f"{amount:,.{decimals}f}"))
            if decimals == 2:
                self._prices = min(lowest, amount), max(highest, amount)

    def fit_text(self, text: str) -> None:
        self.longest_text = max(self.longest_text, len(text))
        if self.width < _MAX_WIDTH:
            self.fit(_text_width(text))


def _text_width(text: str) -> float:
    """In digits, roughly."""
    shown = text[:_MAX_WIDTH]
    wide = 0 if shown.isascii() else sum(east_asian_width(char) in "WF" for char in shown)
    return len(shown) + wide + 0.25 * sum(map(str.isupper, shown))
