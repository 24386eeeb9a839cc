"""ALL CAPS to Title Case."""

import re

from scrapy_tidy.patterns import lazy_regex

# Acronyms with a vowel. Those that are also common words (US, IT) are left out.
_ACRONYM = lazy_regex(
    "AAA|ABS|AC|AG|AI|AMD|AMOLED|API|ASUS|ATM|ATV|ATX|AWD|AWS|BPA|CAD|CEO|CFO|CIA|CIO|COO|CPU|CTO|DIY|DNA|ERP"
    "|ESP|EU|EUR|EV|FAQ|FBI|FIFA|GPU|HDMI|HEPA|HVAC|IBM|ID|IKEA|IP|IPA|IPS|ISBN|ISO|LED|MBA|NASA|NATO|NBA"
    "|NVIDIA|NY|NYC|OEM|OLED|OS|PU|QA|QLED|RAM|ROM|SATA|SEO|SIM|SKU|SUV|UAE|UFO|UHD|UI|UK|UNESCO|UPS|URL|USA"
    "|USB|USD|UV|UX|VAT|VGA|VIP"
)
_WORD = lazy_regex(r"(?:[^\W_]|[\u0300-\u036f])+(?:['’][^\W_]+)*")
_TOKEN = re.compile(r"\S+")
_KEPT = lazy_regex(r"[B-DF-HJ-NP-TV-XZ]+|X{0,3}(?:IX|IV|V?I{0,3})|\D*+\d.*")  # no vowel, a numeral, a code
_ABBREVIATIONS = frozenset({"BLVD", "DR", "JR", "LTD", "MR", "MRS", "MS", "MT", "RD", "SR", "ST"})
_ORDINAL = lazy_regex(r"\d+(?:ST|ND|RD|TH|['’]S)")
_ELIDED = lazy_regex(r"^(?:[DLO]['’](?=\w\w)|Mc(?=\w\w))\w")


def fix_case(text: str) -> str:
    """Change only text that is all in capitals. Acronyms, codes and addresses keep theirs."""
    if len(text) <= 3 or not text.isupper():
        return text
    return _TOKEN.sub(_fix_token, text)


def _fix_token(token: re.Match[str]) -> str:
    text = token[0]
    return text if "@" in text or "://" in text or text.startswith("WWW.") else _WORD.sub(_fix_word, text)


def _fix_word(match: re.Match[str]) -> str:
    word = match[0]
    if _ORDINAL.fullmatch(word):
        return word.lower()
    stem = word.removesuffix("'S").removesuffix("’S")
    if _ACRONYM.fullmatch(stem) or (stem not in _ABBREVIATIONS and _KEPT.fullmatch(stem)):
        return stem + word[len(stem) :].lower()
    titled = word[0] + word.replace("İ", "I").lower()[1:]
    return _ELIDED.sub(lambda start: start[0][:-1] + start[0][-1].upper(), titled)
