"""Age bands as people spell them, turned into ours."""

import re
from collections.abc import Callable

ALL, UNKNOWN = "all", "unknown"
# A spreadsheet takes 5-14 for May 2014, and no other band for a date.
_MAY_2014 = re.compile(r"ma[iy]\W*(20)?14|14\Wma[iy]|0?(1\.0?5\.|5/0?1/|1/05/)(20)?14|2014-05-01")
_YEARS = re.compile(r"(?<![a-z])(jahr(en?)?|years?|yrs?|j\.?|y)(?![a-z])")
_NAMED_AGES = dict.fromkeys(("unbekannt", UNKNOWN, "unk", "k.a.", "ohneangabe"), UNKNOWN)
_NAMED_AGES |= dict.fromkeys(("all", "allages", "alle", "allealtersgruppen", "overall"), ALL)
_NAMED_AGES |= dict.fromkeys(("total", "gesamt", "insgesamt", "summe"), ALL)
# Spellings without their spaces, in which N is an age. Each gives the band's first and last year.
_BANDS: dict[str, Callable[..., tuple[int, int | None]]] = {
    r"N(?:-|\.\.|_|to|bis)N": lambda low, high: (low, high),
    r"N(?:-<|bisunter)N": lambda low, above: (low, above - 1),
    r"N(?:\+|plus|andover|andolder|undälter|undmehr)": lambda low: (low, None),
    r"(?:>=|≥|ab)N": lambda low: (low, None),
    r"(?:>|over|über)N": lambda below: (below + 1, None),
    r"(?:<|under|unter)N": lambda above: (0, above - 1),
    r"(?:<=|≤|bis)N": lambda high: (0, high),
}


def age_group_of(text: str) -> str | None:
    """None if the text is no age band."""
    plain = text.casefold().replace("\N{EN DASH}", "-")
    if _MAY_2014.fullmatch(plain):
        return "A05-A14"
    plain = "".join(_YEARS.sub("", plain).split())
    if plain in _NAMED_AGES:
        return _NAMED_AGES[plain]
    for pattern, bounds in _BANDS.items():
        if band := re.fullmatch(pattern.replace("N", r"a?(\d{1,3})"), plain):
            low, high = bounds(*map(int, band.groups()))
            if high is None:
                return f"A{low:02}+" if low else ALL
            if low <= high:
                return f"A{low:02}-A{high:02}"
    return None
