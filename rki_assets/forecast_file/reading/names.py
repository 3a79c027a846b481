"""What the name of a column says about it, in English and German."""

import re
import unicodedata
from typing import NamedTuple


class Words(NamedTuple):
    pattern: str
    """It must match whole words. `\\w*` lets a word be part of a compound."""

    def are_in(self, name: str) -> bool:
        return bool(re.search(rf"\b(?:{self.pattern})\b", _words(name)))

    def are_all_of(self, name: str) -> bool:
        return bool(re.fullmatch(self.pattern, _words(name)))


def _words(name: str) -> str:
    """`weekEnding_date` is `week ending date`."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return " ".join(re.findall(r"[^\W_]+|%", apart.lower()))


DAY = Words(r"\w*(date|datum)|day|tag")
WEEK = Words(r"\w*(week|woche)(num|number|nummer|nr)?|kw|cw|wk|semaine|semana")
YEAR = Words(r"\w*(year|jahr)|yr|année|año")
SEASON = Words(r"\w*(season|saison)")
MONTH = Words(r"\w*(month|monat)")
DAY_OF_WEEK = Words(r"weekday|wochentag|day of week|dow")
QUARTER = Words(r"quarter|quartal")
MMWR = Words(r"mmwr\w*|epi ?week|cdc ?week")
FIRST_DAY = Words(r"\w*(start|beginn|anfang)\w*|begin\w*|commencing|von|ab|from|w c|week of")
LAST_DAY = Words(r"end|ended|\w*(ending|ende|enddat)\w*|bis|to|until|w e")
PUBLISHED = Words(
    r"publi\w+|as ?of|issued?|version|\w*stand|vintage|snapshot|release\w*|veröffentlich\w+"
)

DISEASE = Words(r"\w*(krankheit|erkrankung|erreger|disease|pathogen|diagnos|virus)\w*|indi[ck]ator")
AGE = Words(r"age( ?(group|band|category))?|alter(sgruppe|sklasse)?")
PLACE = Words(
    r"(region|state|county|country|location|site|ward|hospital|entity|geo)( ?name| id)?"
    r"|(bundes)?land|(land)?kreis|bezirk|(stand)?ort|station|klinik|krankenhaus|praxis|kanton"
)
ID = Words(r"id|\w*code|fips|ags|plz|nr|\w*schlüssel|uid|iso[23]")
NO_MEASURE = Words(
    r"population|pop|\w*bev(ö|oe)lkerung|einwohner(zahl)?|lat|latitude|long?|longitude|index|no|row"
    r"|unnamed \d+"
)
VALUE = Words(r"values?|wert|observation|obs value")
COUNT = Words(r"cases|fälle|faelle|fallzahl|anzahl|count")
RATE = Words(r"rate|\w*in(cidence|zidenz)|per|pro|je")
SHARE = Words(r"%|percent\w*|prozent\w*|pct")
NOT_TO_BE_SUMMED = Words(
    r"(7|14|seven|sieben) ?(d|days?|t|tage)\w*|rolling|weekly|smoothed|average|mean|%|percent\w*"
    r"|prozent\w*|anteil|occup\w+|\w*beleg\w+|\w*bestand|beds|\w*betten|census"
)
RUNNING_TOTAL = Words(r"[ck]um\w*|total|\w*gesamt\w*|confirmed")
SUMMARY = Words(
    r"\w*(summe|gesamt|total|mittel|schnitt|ergebnis)\w*|sum|mean|average|median|m(ax|in)(imum)?"
    r"|ø|quartal|quarter|q[1-4]|unbekannt|unknown"
)
