// The card of the chosen county.

function kindOf({ id, name }) {
  if (id.startsWith("11")) return "Borough";
  return name.startsWith("SK ") ? "City" : "District";
}

function describeCounty(county, counties) {
  const rank = 1 + counties.filter((other) => other.incidence_7d > county.incidence_7d).length;
  const { onset_to_report_median: onset, report_to_publication_mean: publication } = county;
  say("county-name", county.name);
  say("county-about", `${kindOf(county)}, ${county.state} · ${county.id} · ${number(county.population)} people`);
  say("county-incidence", number(county.incidence_7d, 1));
  say("county-week", `${counted(county.cases_7d, "case")} in 7 days · rank ${rank} of ${counties.length}`);
  say(
    "county-silent",
    county.is_silent &&
      `Silent: no case for ${counted(county.days_without_cases, "day")}, where about ` +
        `${number(county.expected_cases)} were expected. The figure is probably too low.`,
  );
  const details = [
    `${counted(county.cases_total, "case")} and ${counted(county.deaths_total, "death")} in all.`,
    onset !== null && `From onset to report: ${counted(onset, "day")} (median).`,
    publication !== null && `From report to publication: ${number(publication, 1)} days (mean).`,
  ];
  say("county-details", details.filter(Boolean).join(" "));
}
