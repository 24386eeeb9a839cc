"""Ratings out of 5, from scores, percentages and stars."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from scrapy_tidy.patterns import lazy_regex
from scrapy_tidy.values.amounts import words
from scrapy_tidy.values.amounts.templates import SHAPES_KEPT, shape_of
from scrapy_tidy.values.amounts.tokens import Lexicon, Meaning, Token, kinds_of, scan
from scrapy_tidy.values.digits import MAX_TYPED_LENGTH

_WORDS = {
    # Between a score and its scale, and between a scale and its score.
    "/": """out of, of, von, sur, de, su, van, uit, z, ze, na, av, af, ud af, din, из, з, від, από, στα,
        trên, dari, จาก, من, از, מתוך, em, sobre, 满分, 滿分, 最多, 最高""",
    "\\": "のうち, 満点中, 中, 만점에, 만점 중, 중, üzerinden, में से",
    "R": """star, stars, star rating, rated, score, average, avg, overall, value, points, stern, sterne,
        sternen, note, punkte, punkten, étoile, étoiles, estrella, estrellas, estrela, estrelas, nota,
        puntuación, calificación, stella, stelle, voto, ster, sterren, gwiazdek, gwiazdki, ocena, hvězdiček,
        stjärnor, stjerner, stele, звезд, звёзд, звезды, рейтинг, оценка, yıldız, puan, bintang, sao, ดาว,
        نجوم, स्टार, つ星, 星, 颗星, 顆星, 点, 分, 評価, 评分, 점, 별, 별점, 평점, trustscore, imdb, width,
        positive""",
    # A label before a score, and a count after a number.
    "r": "rating, bewertung, évaluation, valoración, avaliação, valutazione, beoordeling, hodnocení",
    "L": """based on, from, with, bei, aus, basierend auf, basé sur, basado en, con, com, un máximo de, and,
        by""",
    "K": words.WORDS["K"],
    "J": "#",
    "M": "k, m",
    "%": words.WORDS["%"],
}
_STARS = {"★": 1, "⭐": 1, "🌟": 1, "✭": 1, "½": 0.5, "⯪": 0.5, "⯨": 0.5, "☆": 0, "✩": 0}
_SPELLED = ("zero", "one", "two", "three", "four", "five")
_SCALES = frozenset({3, 4, 5, 6, 7, 10, 20, 100})

# The rules are patterns over these kinds of token:
#   N  a numeral with decimals   /  "out of"               R  "stars", "score"    K  what is counted
#   I  one without               \  the same, reversed     r  "rating"            M  a magnitude
#   n  a number in words         *  a star                 L  a filler            W  an unknown word
#   J  the sign of a rank
_COUNT = lazy_regex(
    r"""
      (?: (?<=[NIR]) / )? (?:IM?|NM) \+? K      # 12 reviews, out of 12 reviews
    | (?<!/) (?:IM?|NM) \+? r (?!\.?[NI])       # 1 rating
    | \( (?:IM?|NM) \+? \) | K\.I$              # (12), votes: 12
    """,
    re.VERBOSE,
)
_SCORE = lazy_regex(
    r"""[^NI]*? (?<!-) (?:
        (?P<score>[NI]) [R*]* [.(]? /L? (?P<scale>[NI]) (?: R+ \.? I )?
      | (?P<scale_first>[NI]) [RK]* \\ R* (?P<score_last>[NI])
      | (?P<percent>[NI]) % | % (?P<percent_last>[NI])
      | (?P<bare>[NI]) (?![+/M]) (?: (?<=N) [R*]* \.? I (?![/\\%]) )?
    ) [^NI]*""",
    re.VERBOSE,
)
_NAMED_SCORE = lazy_regex(r"I[R*]|[Rr*]\.?I(?!W)")
_is_plain_rating = re.compile(
    r"\d{1,2}[.,]\d\d? ?/ ?(?:5|10)(?:[.,]00?)?|(?:rated )?\d{1,2}(?:[.,]\d\d?)? out of (?:5|10) stars"
    r"|(?:rated )?\d{1,2}[.,]\d\d? out of (?:5|10)",
    re.IGNORECASE,
).fullmatch


class Rating(NamedTuple):
    value: float
    rescaled: bool = False


def read_rating(text: str, *, whole: bool = False, scale: float | None = None) -> Rating | None:
    """`scale` is that of a score which names none. With `whole`, every word must be understood."""
    if len(text) > MAX_TYPED_LENGTH:
        return None
    shape, runs = shape_of(text)
    templates = _score_templates(shape, whole)
    if templates is None:
        return None
    score, stated = templates
    if stated:
        given, scale = scale, float(stated.format(*runs))
        if scale not in _SCALES and scale != given:
            return None
    return rescale(float(score.format(*runs)), scale)


@lru_cache(maxsize=1024)  # a scale has few steps
def rescale(score: float, scale: float | None) -> Rating | None:
    scale = scale or 5
    if not 0 <= score <= scale:
        return None
    return Rating(round(abs(score) * 5 / scale, 2), scale != 5)  # to the cache, -0.0 is 0.0


def detect_rating(text: str) -> Rating | None:
    """Read a text that can only be a rating: `4.5/5`, but not `3/4` or `90%`."""
    return read_rating(text) if _is_plain_rating(text) else None


@lru_cache(maxsize=SHAPES_KEPT)
def _score_templates(shape: bytes, whole: bool) -> tuple[str, str | None] | None:
    """Templates of the score and of the scale that the text states."""
    scanned = scan(shape.decode().replace("½", " ½"), [_lexicon()])
    tokens = [_refine(token, before) for token, before in zip(scanned, " " + kinds_of(scanned), strict=False)]
    kinds = _COUNT.sub(lambda count: " " * len(count[0]), kinds_of(tokens))
    if "J" in kinds or (whole and "W" in kinds):
        return None
    match = _SCORE.fullmatch(kinds)
    if not match:
        return None if re.search("[NI]", kinds) else _without_digits(tokens, kinds)
    found = {name: tokens[match.start(name)] for name, kind in match.groupdict().items() if kind}
    if not all(re.fullmatch(r"\d{1,3}(\.\d+|[,٫]\d\d?|[,٫]\d{4,})?", token.text) for token in found.values()):
        return None
    numbers = {name.partition("_")[0]: re.sub("[,٫]", ".", token.template) for name, token in found.items()}
    if "percent" in numbers:
        return None if "W" in kinds else (numbers["percent"], "100")
    if "bare" not in numbers:
        return numbers["score"], numbers["scale"]
    score = found["bare"]
    if kinds[: match.start("bare")].endswith("W") and not score.spaced and tokens[0].text.isascii():
        return None  # v2.1, $4.99
    if score.kind == "I" and ("**" in kinds or ("W" in kinds and not _NAMED_SCORE.search(kinds))):
        return None  # as likely a count, or a rank
    is_half = re.search(r"I\*", kinds) and tokens[match.end("bare")].value == 0.5
    return numbers["bare"] + (".5" if is_half else ""), None


def _without_digits(tokens: list[Token], kinds: str) -> tuple[str, str | None] | None:
    if re.fullmatch(r"[Rr.\s]*n[R.\s]*", kinds):
        return str(tokens[kinds.index("n")].value), None
    stars = [token.value for token in tokens if token.kind == "*"]
    if not re.fullmatch(r"[^*]*\*+[^*]*", kinds) or stars != sorted(stars, reverse=True) or not any(stars):
        return None
    return str(sum(stars)), str(len(stars)) if 0 in stars else None


def _refine(token: Token, before: str) -> Token:
    if token.kind != "N":
        return token
    if before == "/" and " " in token.text:  # a scale, then a count: 4.5/10 123 votes
        return token._replace(text=token.text.partition(" ")[0])
    return token._replace(kind="I") if re.fullmatch(r"\d+|[1-9]\d*([., ]\d{3})+", token.text) else token


@cache
def _lexicon() -> Lexicon:
    lexicon = Lexicon(_WORDS)
    for star, worth in _STARS.items():
        lexicon.add([star], Meaning("*", worth))
    for score, word in enumerate(_SPELLED):
        lexicon.add([word], Meaning("n", score))
    lexicon.add(["star-rating"], Meaning("R"))
    return lexicon
