"""The lead of every region and Thursday, read back sentence by sentence and held against gold."""

import re
from collections import Counter
from datetime import date

import duckdb
import pytest

from rki_assets.report.headlines import headlines
from rki_assets.report.language import languages
from rki_assets.report.lead import lead
from rki_assets_tests.report.real import THURSDAYS
from rki_assets_tests.support import Project, needs_shared

MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
}
# What each phrase means, in English and in German.
PHRASES = {
    "<are>": ("doctor visits for respiratory infections", "die Arztbesuche wegen Atemwegsinfekten"),
    "<sari>": (
        "hospital admissions for severe respiratory infections",
        "die Klinikaufnahmen wegen schwerer Atemwegsinfekte",
    ),
    "<admitted>": ("hospital admissions with", "die Klinikaufnahmen mit"),
    "<cases> <influenza>": ("flu cases", "die Grippezahlen"),
    "<cases> <rsv>": ("^cases of RSV", "die RSV-Zahlen"),
    "<influenza>": (r"\bflu\b", "Grippe"),
    "<rsv>": ("(?<!<)RSV", "(?<!<)RSV"),
    "<covid>": ("Covid", "Corona"),
    "<nationwide>": ("nationwide", "bundesweit"),
    "<level baseline>": ("below the epidemic threshold", "unter der Epidemieschwelle"),
    "<level low>": ("at a low level", "auf niedrigem Niveau"),
    "<level moderate>": ("at a moderate level", "auf mittlerem Niveau"),
    "<level high>": ("at a high level", "auf hohem Niveau"),
    "<level very high>": ("at a very high level", "auf sehr hohem Niveau"),
    "<share 100>": ("at a twelve-month high", "auf einem Zwölfmonatshoch"),
    r"<share \1>": (
        r"at (\d+)% of their twelve-month high",
        r"bei (\d+) Prozent ihres Zwölfmonatshochs",
    ),
    r"<share 100> <weeks \1>": (r"at their (\d+)-week high", r"auf ihrem (\d+)-Wochen-Hoch"),
    r"<share \1> <weeks \2>": (
        r"at (\d+)% of their (\d+)-week high",
        r"bei (\d+) Prozent ihres (\d+)-Wochen-Hochs",
    ),
    "<trend rising>": ("and rising", "und steigen"),
    "<trend falling>": ("and falling", "und sinken"),
    "<trend steady>": ("steady", "stabil"),
    "<around>": ("(is|are) going around", r"\bum\b"),
    "<scarce cases>": ("there are hardly any reported cases of", "kaum gemeldet"),
    "<scarce admitted>": ("are admitting hardly anyone with", "kaum jemanden mit"),
    "<missing>": ("unknown, as reports are missing", "unbekannt, da Meldungen fehlen"),
    "<unconfirmed>": (
        "far from all earlier figures, and unconfirmed",
        "stark von allen früheren ab",
    ),
    "<higher>": ("they will probably be higher than now", "dürften sie höher liegen als jetzt"),
    "<lower>": ("they will probably be lower than now", "dürften sie niedriger liegen als jetzt"),
    "<turn>": ("^but ", "^doch "),
    "<open>": ("what comes next is uncertain", "wie es weitergeht, ist offen"),
    "<passed>": ("the peak has probably passed", "der Höhepunkt ist wohl überschritten"),
    "<to come>": ("the peak is probably still to come", "der Höhepunkt steht wohl noch bevor"),
    "<third 0>": ("by early ", "Anfang "),
    "<third 1>": ("by mid-", "Mitte "),
    "<third 2>": ("by late ", "Ende "),
    "<stand-in>": (
        "hospital figures replace missing case reports",
        "ersetzen Klinikzahlen die fehlenden Fallmeldungen",
    ),
    "<unknown>": ("there are no current figures for", "gibt es keine aktuellen Zahlen"),
}
# These say nothing of their own.
GLUE = re.compile(
    "(are|and|or|for|hospitals|liegen|sind|geht|gehen|und|oder|auch|bei|zu|fälle|von|werden"
    "|kliniken|nehmen|auf|weichen|unbestätigt|[ ,])*",
    re.IGNORECASE,
)
VIRUSES = ["influenza", "rsv", "covid"]


def claims(text, language, place):
    """The tags of each sentence. A word that has no meaning here fails the test."""
    at = list(MONTHS).index(language)
    place = place if language == "de" else place.replace("Deutschland", "Germany")
    here = "im Saarland" if (language, place) == ("de", "Saarland") else f"in {place}"
    meanings = {"<here>": here} | {tag: both[at] for tag, both in PHRASES.items()}
    meanings |= {f"<month {n}>": rf"\b{m}\b" for n, m in enumerate(MONTHS[language].split(), 1)}
    for sentence in text.removesuffix(".").split(". "):
        assert sentence[0].isupper(), text
        for tag, phrase in meanings.items():
            sentence = re.sub(f"(?i)(?<!<)(?<!trend ){phrase}", tag, sentence)
        assert GLUE.fullmatch(re.sub("<.*?>", "", sentence)), (sentence, text)
        # What follows the comma is a statement of its own.
        for part in re.split(", (?=and <|<nationwide> auch)", sentence):
            yield {*re.findall("<(.*?)>", part), *(["around"] if "<around>" in sentence else [])}


class Gold:
    """The tables as of a day, read with none of the report's queries."""

    def __init__(self, db, day):
        def by_key(query):
            rows = db.sql(query).to_arrow_table().to_pylist()
            return {(row["indicator"], row["region_id"]): row for row in rows}

        self.day = day
        self.season = by_key(f"""
            FROM gold.season_history WHERE publication_date <= '{day}'
            QUALIFY publication_date = max(publication_date) OVER (PARTITION BY indicator)""")
        db.execute(f"""CREATE OR REPLACE TEMP TABLE newest AS
            SELECT indicator, max(publication_date) AS publication_date FROM gold.season_history
            WHERE publication_date <= '{day}' GROUP BY 1""")
        self.starts = by_key(f"""
            SELECT indicator, region_id, min(date) AS date FROM silver.indicators_as_of('{day}')
            WHERE age_group = 'all' GROUP BY ALL""")
        self.gaps = by_key("""
            FROM gold.missing_reports JOIN newest USING (indicator, publication_date)
            WHERE is_ongoing AND cause <> 'unconfirmed'""")
        self.forecasts = by_key("""
            SELECT indicator, region_id, list({date: date, low: q25, high: q75}) AS weeks
            FROM gold.indicator_forecasts JOIN newest USING (indicator, publication_date)
            WHERE age_group = 'all' AND q50 IS NOT NULL GROUP BY ALL""")
        self.outlooks = by_key("""
            FROM gold.season_outlook JOIN newest USING (indicator, publication_date)
            WHERE age_group = 'all'""")

    def is_current(self, key):
        return key in self.season and (self.day - self.season[key]["date"]).days <= 21

    def has_cases(self, virus, region_id):
        key = f"{virus}_incidence", region_id
        return self.is_current(key) and key not in self.gaps

    def now(self, key):
        assert self.is_current(key) and key not in self.gaps, key
        row = self.season[key]
        return row | {"final": row["value"] if row["estimate"] is None else row["estimate"]}

    def weeks(self, key):
        return (self.now(key)["date"] - self.starts[key]["date"]).days // 7 + 1

    def is_going_around(self, key):
        now = self.now(key)
        if now["low_above"] is not None:
            return now["final"] > now["low_above"]
        return self.weeks(key) >= 52 and now["final"] > 0.32 * now["peak"]


def check(gold, region_id, sentences):
    where, subject, by_hospitals, replaced = None, None, set(), set()
    for tags in sentences:
        where = region_id if "here" in tags else "00" if "nationwide" in tags else where
        said = dict(tag.split(" ", 1) for tag in tags if " " in tag)
        viruses = [virus for virus in VIRUSES if virus in tags]
        if "stand-in" in tags:
            replaced = set(viruses)
            assert not any(gold.has_cases(virus, region_id) for virus in viruses)
        elif "unknown" in tags:
            for virus in viruses:
                assert not gold.is_current((f"{virus}_incidence", region_id))
                assert not gold.is_current((f"sari_{virus}_incidence", "00"))
        elif "around" in tags or "scarce" in said:
            for virus in viruses:
                has_cases = gold.has_cases(virus, region_id)
                assert where == (region_id if has_cases else "00")
                key = f"{'' if has_cases else 'sari_'}{virus}_incidence", where
                by_hospitals |= set() if has_cases else {virus}
                if "around" in tags:
                    assert gold.is_going_around(key)
                    continue
                now = gold.now(key)
                cases = gold.season.get((f"{virus}_cases", where)) if has_cases else None
                is_few = cases and cases["value"] < 10 and now["final"] <= 0.26 * now["peak"]
                assert is_few or now["final"] <= 0.021 * now["peak"]
                assert said["scarce"] == ("cases" if has_cases else "admitted")
                assert now["level"] in (None, "baseline")
        elif tags & {"passed", "to come"}:
            chance = gold.outlooks[subject]["chance_peak_passed"]
            assert chance >= 0.75 if "passed" in tags else chance <= 0.25
        elif tags & {"higher", "lower", "open"}:
            check_forecast(gold, subject, tags, said)
        else:
            [name] = viruses or tags & {"are", "sari"}
            subject = f"{'sari_' * ('admitted' in tags)}{name}_incidence", where
            by_hospitals |= {name} if "admitted" in tags else set()
            check_standing(gold, subject, tags, said)
    # COVID-19 has no case reports here for hospital figures to replace.
    assert replaced == by_hospitals - {"covid"}


def check_standing(gold, key, tags, said):
    if "missing" in tags:
        assert key in gold.gaps
    elif "unconfirmed" in tags:
        assert gold.season[key]["reason"] == "unconfirmed"
    else:
        now = gold.now(key)
        assert (said.get("level"), said.get("trend")) == (now["level"], now["trend"])
        if not now["level"]:
            share = min(100, 100 * now["final"] / now["peak"])
            assert int(said["share"]) == pytest.approx(share, abs=1 + share / 50)
            assert int(said.get("weeks", 52)) == min(gold.weeks(key), 52)


def check_forecast(gold, key, tags, said):
    """The page may show the reported figure for an estimate within 2% of it."""
    now = gold.now(key)
    low, high = sorted([now["final"], now["value"]])
    if high - low > 0.02 * now["value"]:
        low = high = now["final"]
    weeks = [week for week in gold.forecasts[key]["weeks"] if week["date"] >= gold.day]
    if "open" in tags:
        assert all(week["low"] <= high and week["high"] >= low for week in weeks)
        return
    assert ("turn" in tags) == (now["trend"] == ("falling" if "higher" in tags else "rising"))
    when = int(said["month"]), int(said["third"])
    named = [w for w in weeks if (w["date"].month, min(2, (w["date"].day - 1) // 10)) == when]
    assert any(week["low"] > low if "higher" in tags else week["high"] < high for week in named)


@needs_shared
@pytest.mark.slow
def test_every_claim_of_two_real_years_holds(two_real_years):
    seen = Counter()
    with duckdb.connect(str(two_real_years), read_only=True) as db:
        places = db.execute("SELECT region_id, name FROM gold.regions WHERE level <> 'county'")
        places = dict(places.fetchall())
        for day in THURSDAYS:
            gold, told = Gold(db, day), headlines(db, day)
            assert told.keys() == places.keys()
            for region_id, place in places.items():
                leads = lead(told[region_id], region_id, languages())
                english, german = (
                    list(claims(leads[name], name, place.replace("Germany", "Deutschland")))
                    for name in ("en", "de")
                )
                try:
                    assert all(10 < len(text.split()) <= 45 for text in leads.values())
                    assert english == german
                    check(gold, region_id, english)
                    # No virus that is clearly in a wave goes unnamed.
                    around = {tag for tags in english if "around" in tags for tag in tags}
                    for virus in VIRUSES:
                        key = f"{virus}_incidence", region_id
                        if gold.has_cases(virus, region_id) and gold.season[key]["level"]:
                            assert (virus in around) == gold.is_going_around(key)
                except AssertionError as error:
                    error.add_note(f"{day} {place}: {leads}")
                    raise
                seen.update(["lead", *{tag for tags in english for tag in tags}])
    assert seen["lead"] == 104 * 17
    kinds = ["around", "scarce cases", "stand-in", "higher", "lower", "open", "level high"]
    kinds += ["passed", "to come", "turn"]
    assert [kind for kind in kinds if seen[kind] < 10] == []


@needs_shared
@pytest.mark.slow
def test_summary_prints_the_lead_of_a_state_and_calls_a_past_day_a_backtest(real_page, tmp_path):
    project = Project(real_page("2025-01-30").parent, tmp_path)
    heading, _, words, _, flu, *rest = project.cli("summary", "--region", "Bavaria").splitlines()
    assert heading == "What is going around? Bayern, 30 Jan 2025"
    assert words.startswith("Flu and RSV are going around in Bayern. Flu cases are at a moderate")
    assert re.fullmatch(r"Influenza incidence, Bayern, 26 Jan 2025: 4[45]\.\d cases per .*", flu)
    assert not any("backtest" in line for line in rest)
    earlier = project.cli("summary", "--language", "de", "--as-of", date(2024, 8, 1))
    assert "Fälle von Grippe oder RSV werden in Deutschland kaum gemeldet." in earlier
    assert "Backtest" in earlier
    assert "loaded up to 2020-01-01" in project.error("summary", "--as-of", "2020-01-01")


def test_summary_of_the_case_file_alone_and_of_what_has_none(clean_load, tmp_path):
    [(incidence,)] = clean_load.sql("""SELECT arg_max(incidence_7d, publication_date)
        FROM gold.incidence_as_published WHERE region_id = '10'""")
    text = clean_load.cli("summary", "--region", "10", "--language", "de")
    assert text.startswith("Simulierte Daten. Was geht gerade um? Saarland")
    assert f"liegen im Saarland bei {incidence:.1f} je".replace(".", ",") in text
    assert "Robert Koch" not in text
    assert "not for SK München (09162)" in clean_load.error("summary", "--region", "09162")
    assert "There is no" in Project(tmp_path, tmp_path).error("summary")
