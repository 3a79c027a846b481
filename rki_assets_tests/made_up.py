"""Simulated versions with known delays, and a database that holds them as series."""

from dataclasses import asdict

import duckdb
import numpy as np
import pandas as pd

from rki_assets.defs import gold
from rki_assets.series import Indicator
from rki_assets.series import gold as series_gold
from rki_assets.series.gold import forecasts, nowcasts
from rki_assets.storage import derived
from rki_assets.storage.tables import insert_frame
from rki_assets.warehouse import catalog

# A Sunday, with no holiday anywhere until the end of October but for two in single states.
START = pd.Timestamp("2024-06-23")
DAY = pd.Timedelta(days=1)
SHARES = (0.6, 0.9, 0.98, 1)


def weekly(weeks=20, level=1000, shares=SHARES, seed=None, **strata):
    """Sundays' values as published on Thursdays. `level` and `shares` may depend on the week."""
    random = np.random.default_rng(seed)
    rows = []
    for week in range(-6, weeks):
        steps = np.diff([0, *(shares(week) if callable(shares) else shares)])
        steps = steps * (level(week) if callable(level) else level)
        so_far = np.cumsum(steps if seed is None else random.poisson(steps))
        rows += [
            (START + (7 * later + 4) * DAY, START + 7 * week * DAY, so_far[: later - week + 1][-1])
            for later in range(max(week, 0), weeks)
        ]
    return pd.DataFrame(rows, columns=["publication_date", "date", "value"]).assign(**strata)


def seasons(regions, weeks):
    """Five winters whose waves differ in time and height, and versions of the last weeks."""
    random, number = np.random.default_rng(0), np.arange(-260, weeks)
    peaks = np.arange(-5, 2) * 52.18 + 30 + random.normal(0, 3, 7)
    heights = random.lognormal(0, 0.3, 7)
    frames = []
    for region in regions:
        distance = number[:, None] - peaks - random.normal(0, 1, 7)
        wave = 0.03 + np.exp(-((distance / 7) ** 2)) @ heights
        final = random.poisson(
            random.uniform(300, 3000) * wave * random.lognormal(0, 0.05, len(wave))
        )
        first = random.binomial(final, 0.85)
        for week in range(weeks):
            values = [*final[: 260 + week], first[260 + week]]
            dates = START + 7 * DAY * number[: 261 + week]
            day = dates[-1] + 4 * DAY
            frames.append(
                pd.DataFrame(
                    {"publication_date": day, "date": dates, "value": values, "region_id": region}
                )
            )
    return pd.concat(frames, ignore_index=True)


def daily(days=70, speed=lambda weekday: 0.3, level=1000):
    """Each day brings the share `speed` of what is still missing, and nothing after 21 days."""
    rows = []
    for number in range(-30, days):
        value = level * 0.3
        for later in range(number, days):
            published = START + later * DAY
            if 0 < later - number <= 21:
                value += speed(published.weekday()) * (level - value)
            if later >= 0:
                rows.append((published, START + number * DAY, value))
    return pd.DataFrame(rows, columns=["publication_date", "date", "value"])


def empty_warehouse():
    db = duckdb.connect()
    db.execute("CREATE SCHEMA meta")
    catalog.complete(db)
    return db


def store(
    db, indicator, versions, series=None, period="week", country="DE", pauses=False, **options
):
    """Replaces the indicator, and its series, with these versions."""
    declared = pd.DataFrame([asdict(Indicator(indicator, "", "", **options))])
    db.register("declared", declared.drop(columns=["name", "title", "unit"]))
    series = series or indicator
    rows = versions.assign(indicator=indicator, series=series)
    rows = rows.assign(
        **{n: v for n, v in [("region_id", "00"), ("age_group", "all")] if n not in rows}
    )
    db.register("given", rows)
    db.execute(f"""
        DELETE FROM silver.indicator_history WHERE indicator = '{indicator}';
        DELETE FROM gold.indicators WHERE indicator = '{indicator}';
        DELETE FROM gold.series_publications WHERE series = '{series}';
        INSERT INTO gold.indicators BY NAME
            SELECT DISTINCT indicator, series, 'Made up' AS title, 'cases' AS unit,
                '{period}' AS period, 'CC0-1.0' AS licence, 'Simulated' AS credit,
                true AS simulated, 42 AS ended_after_days, declared.*,
                '{country}' AS country, {pauses} AS pauses_at_christmas
            FROM given, declared;
        INSERT INTO gold.series_publications BY NAME
            SELECT series, publication_date, 'loaded' AS status, false AS accepted_implausible,
                true AS simulated, false AS override_asked, false AS is_new_normal,
                false AS repeats_running_week,
                max(date) AS newest_date,
                sha256(list((date, value) ORDER BY date, value)::VARCHAR) AS sha256
            FROM given GROUP BY series, publication_date;
        INSERT INTO silver.indicator_history BY NAME
            SELECT indicator, region_id, age_group, date, value, date > publication_date is_partial,
                publication_date AS valid_from, valid_to, false AS is_estimate
            FROM given JOIN (
                SELECT *, lead(publication_date) OVER (ORDER BY publication_date) AS valid_to
                FROM (SELECT DISTINCT publication_date FROM given)
            ) USING (publication_date);
        DELETE FROM meta.builds
            WHERE table_name = 'silver.indicator_history' AND source = '{series}';
        INSERT INTO meta.builds
            SELECT 'silver.indicator_history', series, publication_date, '', '', sha256
            FROM gold.series_publications WHERE series = '{series}'""")
    db.unregister("given")


def estimate(db, table=nowcasts.NOWCASTS):
    """Renews the table, and returns how many rows were written for each indicator."""
    if (changes := table.changes(db)) is None:
        return {}
    renewal, findings, _ = gold.renewal_of(db, table, changes)
    assert not any(finding.problems for finding in findings)
    written = db.execute(f"SELECT indicator, count(*) FROM {renewal.staged} GROUP BY 1").fetchall()
    derived.apply(db, table.table.name, renewal)
    return dict(written)


def derive(db, *tables):
    """Renews these tables, or else all but the forecasts."""
    for table in tables or [one for one in series_gold.DERIVED if one is not forecasts.FORECASTS]:
        if changes := table.changes(db):
            renewal, findings, _ = gold.renewal_of(db, table, changes)
            assert not any(finding.problems for finding in findings)
            if renewal.frame is not None:
                db.execute(f"DELETE FROM {table.table.name}")
                insert_frame(db, table.table.name, renewal.frame)
            derived.apply(db, table.table.name, renewal)
    return db


def published(final, first=0, last=None):
    """Versions without late reports, of a frame with a row for each week and a column per region.

    Its last row is the week of START. `first` and `last` count versions back from that, as indices.
    """
    final = final.set_axis(pd.date_range(end=START, periods=len(final), freq="7D"))
    rows = (
        final.rename_axis(index="date", columns="region_id").stack().rename("value").reset_index()
    )
    return pd.concat(
        rows[rows.date <= day].assign(publication_date=day + 4 * DAY)
        for day in final.index[first:last]
    )
