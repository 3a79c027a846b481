// Cases per reporting day, and the part of each that the newest publication changed.

function drawChanges(days) {
  const top = Math.max(1, ...days.map(({ cases, change }) => Math.max(cases, cases - change)));
  const figure = dayFigure("changes-chart", days[0].day - 0.6, days.at(-1).day + 0.6, span(0, 1.05 * top));
  const before = ({ cases, change }) => cases - change;
  const now = ({ cases }) => cases;
  const bars = (some, bottom, top, style) =>
    some.length && figure.vbar({ x: some.map(({ day }) => day), width: 0.8, bottom: some.map(bottom), top: some.map(top), line_color: null, ...style });

  bars(days, () => 0, (day) => Math.min(before(day), now(day)), { fill_color: colour("earlier") });
  bars(days.filter(({ change }) => change > 0), before, now, { fill_color: colour("ink") });
  bars(days.filter(({ change }) => change < 0), now, before, { fill_color: null, line_color: colour("published") });
  showLegend("changes-legend", [
    ["Known before", "", colour("earlier")],
    ["Added, net", "", colour("ink")],
    ["Taken away, net", "outline"],
  ]);
  show("changes-chart", figure, (x) => {
    const day = days.find(({ day }) => day === Math.round(x));
    return day && [`Reported on ${dayText(day.day)}`, `Known before: ${number(before(day))}`, `Known now: ${number(now(day))}`];
  });
}
