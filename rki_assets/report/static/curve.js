// A region's 7-day incidence: as known now, as published, and the nowcast.

const CURVE_RANGES = { "3 months": 91, "1 year": 365, All: Infinity };

function pointsOf(curves, regionId, first) {
  const inRange = ({ day }) => day >= first;
  const [now, then, nowcasts] = [curves.known, curves.published, curves.nowcast].map((lists) =>
    JSON.parse(lists[regionId] ?? "[]"),
  );
  const known = curves.days.map((day, at) => ({ day, value: now[at] / 10 }));
  const published = curves.published_days.map((day, at) => {
    const [low, median, high] = nowcasts[at]?.map((tenths) => tenths / 10) ?? [];
    return { day, value: then[at] / 10, low, median, high };
  });
  return { known: known.filter(inRange), published: published.filter(inRange) };
}

// Splits points at days that are not loaded, so that no line claims to know them.
function unbrokenRuns(points, dailyFrom) {
  const runs = [];
  for (const point of points) {
    const before = runs.at(-1)?.at(-1);
    const joins = before && point.day - before.day <= (before.day > dailyFrom ? 1 : 13);
    if (joins) runs.at(-1).push(point);
    else runs.push([point]);
  }
  return runs;
}

function drawNowcast(figure, runs) {
  const along = (read) => runs.map((run) => run.map(read));
  const around = (there, back) => runs.map((run) => [...run.map(there), ...run.map(back).reverse()]);
  figure.patches({
    xs: around((p) => p.day, (p) => p.day),
    ys: around((p) => p.low, (p) => p.high),
    color: colour("band"),
  });
  figure.multi_line({ xs: along((p) => p.day), ys: along((p) => p.median), color: colour("nowcast"), line_width: 1.5 });
  // A band has no width on a lone day. That day gets a bar, and so does the newest.
  const bars = runs.filter((run) => run.length === 1 || run === runs.at(-1)).map((run) => run.at(-1));
  const x = bars.map((p) => p.day);
  figure.segment({ x0: x, x1: x, y0: bars.map((p) => p.low), y1: bars.map((p) => p.high), color: colour("band"), line_width: 9 });
  figure.scatter({ x, y: bars.map((p) => p.median), marker: "diamond", size: 11, color: colour("nowcast") });
}

function drawPublished(figure, runs, hasRoomForDots) {
  const color = colour("published");
  const along = (read) => runs.map((run) => run.map(read));
  figure.multi_line({ xs: along((p) => p.day), ys: along((p) => p.value), color, line_width: 1.25 });
  const newest = runs.at(-1).at(-1);
  const dots = runs.filter((run) => hasRoomForDots || run.length === 1).flat();
  figure.scatter({ x: dots.map((p) => p.day), y: dots.map((p) => p.value), size: 4.5, color });
  figure.scatter({ x: [newest.day], y: [newest.value], size: 9, color, line_color: "#fff" });
}

function describeDay({ known, published }, x) {
  const { day } = nearest([...known, ...published], (point) => Math.abs(point.day - x));
  const [now, then] = [known, published].map((points) => points.find((point) => point.day === day));
  return [
    `7 days to ${dayText(day)}`,
    now && `As known now: ${number(now.value, 1)}`,
    then && `As published on ${dayText(day + 1)}: ${number(then.value, 1)}`,
    then?.median !== undefined &&
      `Nowcast: ${number(then.median, 1)} (${number(then.low, 1)} to ${number(then.high, 1)})`,
  ].filter(Boolean);
}

// Fills the elements NAME-chart and NAME-legend with the last `days` days.
function drawCurve(name, curves, regionId, days) {
  const id = `${name}-chart`;
  const last = curves.days.at(-1);
  const first = Math.max(curves.days[0], last - days);
  const points = pointsOf(curves, regionId, first);
  const { known, published } = points;
  const estimated = published.filter((point) => point.median !== undefined);
  const top = Math.max(1, ...[...known, ...published].map((p) => Math.max(p.value, p.high ?? 0)));

  const figure = dayFigure(id, first, last + (last - first) * 0.025, span(-0.02 * top, 1.06 * top));
  if (estimated.length) drawNowcast(figure, unbrokenRuns(estimated, curves.daily_from));
  figure.line({ x: known.map((p) => p.day), y: known.map((p) => p.value), color: colour("ink"), line_width: 2, line_join: "round" });
  drawPublished(figure, unbrokenRuns(published, curves.daily_from), byId(id).clientWidth > 3 * (last - first));
  show(id, figure, (x) => describeDay(points, x));
  showLegend(`${name}-legend`, [
    ["As known now", "line", colour("ink")],
    ["As published", "dot", colour("published")],
    ...(estimated.length ? [["Nowcast of the day, with 95% interval", "band"]] : []),
  ]);
}
