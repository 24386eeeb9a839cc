"""Cookie notices, breadcrumbs and footers around a long text."""

import re
from itertools import groupby

from scrapy_tidy.patterns import lazy_regex

LONG_TEXT = 100
_LONGEST_SENTENCE = 400

_HOME = "home|home ?page|startseite|accueil|in[ií]cio|página inicial|strona główna|hem|главная|trang chủ"
_HERE = "(?:you are here|sie sind hier|vous êtes ici): ?"
_CRUMB = r"[^\n>›»/→.!?]{1,60}"
_TRAIL = rf"(?:{_HERE})?(?:{_HOME}) ?[>›»/→] (?:{_CRUMB}[>›»/→] )"
_RIGHTS = (
    "all rights reserved|alle rechte vorbehalten|tous droits réservés|todos los derechos reservados"
    "|todos os direitos reservados|tutti i diritti riservati|alle rechten voorbehouden"
    "|wszelkie prawa zastrzeżone|все права защищены"
)
_USES_COOKIES = (
    r"(?:we|(?:this|our) (?:web ?)?site)(?: and our partners)?(?: also)? uses?"
    r"|wir (?:verwenden|nutzen|benutzen)|(?:diese|unsere) (?:web)?s(?:e)?ite (?:verwendet|nutzt|benutzt)"
    r"|nous utilisons|(?:ce|notre) site(?: web)? utilise|(?:nós )?(?:utilizamos|usamos)"
    r"|(?:este|nuestro|nosso|esta) (?:sitio|site|página|web)(?: web)? (?:utiliza|usa)"
    r"|utilizziamo|usiamo|questo sito(?: web)? (?:utilizza|usa)"
    r"|(?:wij|we) gebruiken|deze (?:web)?site (?:gebruikt|maakt gebruik van)|vi använder|używamy"
    r"|ta strona (?:używa|korzysta z)"
)
_PURPOSE = (
    r"site|sitio|sito|seite|experi[eê]n|expérien|esperienz|erlebnis|erfahrung|ervaring|upplevelse|anal[yií]"
    r"|personali|personnali|traffic|brows|nave?i?ga|advert|\bads\b|consent|servi[cçz]|dienst|stron|usług|track"
    r"|tecnic|profil|third.part|terce[ir]|terz[ei]|essential|necessar"
)
_LINKS = (
    r"accept(?: all)?(?: cookies)?|reject(?: all)?|decline|i (?:agree|accept|understand)|got it|ok|learn more"
    r"|(?:manage|cookie) (?:cookies|settings|preferences|policy)|privacy(?: policy)?|cookies|sitemap"
    r"|terms(?: of (?:use|service)| (?:and|&) conditions)?|contact(?: us)?|about(?: us)?|legal|accessibility"
    r"|(?:alle )?(?:akzeptieren|ablehnen)|impressum|datenschutz(?:erklärung)?|agb|kontakt|mehr erfahren"
    r"|(?:tout )?(?:accepter|refuser)|mentions légales|aceptar|aceitar|accetta|aviso legal"
    r"|política de (?:privacidade?|cookies)"
)
_COPYRIGHT = r"(?:(?:copyright ?)?(?:©|\(c\))|copyright(?= \d{4}))"
_OWNER = r"(?:(?-i:[A-Z])\S* ){1,4}"
# What a whole sentence can be. A sequel is cut only along with one of the others.
_KINDS = {
    "notice": (
        rf"(?:{_USES_COOKIES})(?: \w+){{0,3}} cookies?\b(?:[.!]?|(?=.*(?:{_PURPOSE})).*)",
        rf"cookies help us\b(?=.*(?:{_PURPOSE})).*|accept (?:all )?cookies\.?",
        r"by (?:continuing|using|clicking|browsing)\b(?=.*cookies).*\byou (?:agree|consent|accept).*",
    ),
    "footer": (
        rf"(?:(?!\(c\) \D)|{_OWNER}(?=© ?\d{{4}})){_COPYRIGHT} ?(?-i:[^a-z ])\S*(?: \S+){{0,6}}",
        rf"(?:(?:{_OWNER})?{_COPYRIGHT}.{{0,80}})?(?:{_RIGHTS})\.?",
    ),
    "links": (rf"(?=(?:.*?\b(?:{_LINKS})(?: [|·•]|$)){{2}})(?:[\w &]{{2,30}} [|·•] ){{2,}}[\w &]{{2,30}}",),
    "trail": (f"{_TRAIL}*{_CRUMB}",),
    "path": (rf"(?:(?-i:[A-Z])[\w &'-]{{1,30}} [>›»] ){{2,}}{_CRUMB}",),  # a trail, or the way through a menu
    "sequel": (
        rf"(?:(?:{_LINKS})\b[ |·•/.!-]*)++",
        r"we (?:value|respect|care about) your privacy[.!]?|skip to (?:main )?content",
        r"(?:by|if you) (?:continu|us|click|brows).*\b(?:agree|consent|accept|assume).*",
        r".*\b(?:our (?:cookie|privacy) policy|use of cookies)\b.*",
    ),
}
_SENTENCE = lazy_regex(
    "|".join(f"(?P<{kind}>{'|'.join(each)})" for kind, each in _KINDS.items()), re.IGNORECASE
)
_OPENING_TRAIL = lazy_regex(f"{_TRAIL}++", re.IGNORECASE)
# It starts with a set of characters, which lets `re` skip quickly to the next of them.
_GAP = lazy_regex(r"([\n ](?:(?<=\n)\s*+|(?<=[.!?] )(?<!\bCo\. )(?<!\b[A-Z]\. ) *+(?=[^a-z])))")
# All boilerplate holds one of these signs or separators.
_SIGNS = ("ookie", "©", "opyr", "(c)", "eserv", "iserv", "éserv", "behalten", "behouden", "zastrz", "защищ")
_SEPARATORS = tuple(">›»/→|·•")


def may_have_boilerplate(text: str) -> bool:
    """A quick test. Plain searches in a plain loop take half the time of a pattern."""
    for sign in _SIGNS:
        if sign in text:
            return True
    for separator in _SEPARATORS:  # noqa: SIM110
        if separator in text and f"{separator} " in text:
            return True
    return False


def remove_boilerplate(text: str) -> str:
    """Cut boilerplate that fills whole lines, or that opens or closes the text."""
    if len(text) < LONG_TEXT or not may_have_boilerplate(text):
        return text
    parts = ["\n", *_GAP.split(text), "\n"]  # sentences are at the odd places, between their gaps
    if kinds := _kinds_of(parts):
        _blank_furniture(parts, kinds)
    body = "".join(parts).strip()
    if trail := _OPENING_TRAIL.match(body):  # run into the text, so that the last crumb has no end
        body = body[trail.end() :]
    # A value that is nothing but a notice was scraped on purpose.
    return body if body and len(body) < len(text.strip()) else text


def _kinds_of(parts: list[str]) -> dict[int, str | None]:
    """By place. The patterns are slow, so they spread out from the sentences that have a sign."""
    kinds: dict[int, str | None] = {}
    untried = set(range(1, len(parts), 2))
    places = [place for place in untried if may_have_boilerplate(parts[place].lower())]
    for place in places:
        if place in untried and len(parts[place]) <= _LONGEST_SENTENCE:
            untried.remove(place)
            if match := _SENTENCE.fullmatch(parts[place]):
                kinds[place] = match.lastgroup
                places += place - 2, place + 2
    return kinds


def _blank_furniture(parts: list[str], kinds: dict[int, str | None]) -> None:
    about_cookies = any("ookie" in part for place, part in enumerate(parts) if place not in kinds)
    for is_boilerplate, group in groupby(range(1, len(parts), 2), kinds.__contains__):
        run = list(group)
        if is_boilerplate and _is_furniture(run, parts, {kinds[place] for place in run}, about_cookies):
            before, after = run[0] - 1, run[-1] + 1
            parts[after] = max(parts[before], parts[after], key=lambda gap: gap.count("\n"))
            parts[before:after] = [""] * (after - before)


def _is_furniture(run: list[int], parts: list[str], kinds: set[str | None], about_cookies: bool) -> bool:
    if kinds == {"sequel"}:
        return False
    if "path" in kinds and run[0] > 1:
        return False
    if "\n" in parts[run[0] - 1] and "\n" in parts[run[-1] + 1]:
        return True
    at_an_end = run[0] == 1 or run[-1] == len(parts) - 2
    return at_an_end and kinds.isdisjoint(("trail", "path")) and not (about_cookies and "footer" not in kinds)
