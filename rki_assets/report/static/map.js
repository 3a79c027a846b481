// The map of counties. Its unit is a degree of latitude.

const LONGITUDE_SCALE = Math.cos((51 * Math.PI) / 180);
const MAP_CENTRE = { x: 10.45 * LONGITUDE_SCALE, y: 51.2 };
const MAP_HEIGHT = 8;
const MAP_WIDTH = (MAP_HEIGHT * 3) / 4; // The aspect ratio of #map.
const LANDMARKS = { "02000": "Hamburg", 11001: "Berlin", "05315": "Köln", "06412": "Frankfurt", "09162": "München", "08111": "Stuttgart", 14713: "Leipzig" };

// Many a city has the same centre as the district around it, and would hide it.
function nudgeApart(circles) {
  for (let round = 0; round < 40; round++) {
    circles.forEach((a, index) => {
      for (let other = 0; other < index; other++) {
        const b = circles[other];
        const [dx, dy, reach] = [b.x - a.x || 0.001, b.y - a.y, a.radius + b.radius + 0.008];
        if (dx * dx + dy * dy >= reach * reach) continue;
        const push = (reach / Math.hypot(dx, dy) - 1) / 2;
        a.x -= dx * push;
        a.y -= dy * push;
        b.x += dx * push;
        b.y += dy * push;
      }
    });
  }
  return circles;
}

// Returns a function that marks a county as chosen.
function drawMap(counties, onChoose) {
  const circles = nudgeApart(
    counties.map((county) => ({
      county,
      x: county.longitude * LONGITUDE_SCALE - MAP_CENTRE.x,
      y: county.latitude - MAP_CENTRE.y,
      radius: 0.165 * Math.sqrt(county.population / 1e6),
    })),
  );
  const columns = (some) => ({ x: some.map((c) => c.x), y: some.map((c) => c.y), radius: some.map((c) => c.radius) });
  const silent = circles.filter(({ county }) => county.is_silent);
  const reporting = circles.filter(({ county }) => !county.is_silent);
  const breaks = evenBreaks(counties.map((county) => county.incidence_7d));

  const figure = newFigure({
    x_range: span(-MAP_WIDTH / 2, MAP_WIDTH / 2),
    y_range: span(-MAP_HEIGHT / 2, MAP_HEIGHT / 2),
    min_border: 0,
    min_border_right: 0,
  });
  figure.axis.visible = figure.grid.visible = false;
  figure.circle({
    ...columns(reporting),
    fill_color: reporting.map(({ county }) => shade(breaks, county.incidence_7d)),
    line_color: colour("muted"),
    line_width: 0.5,
  });
  if (silent.length) {
    const { x, y } = columns(silent);
    figure.circle({ ...columns(silent), color: colour("rule") });
    figure.scatter({ x, y, marker: "x", size: 9, line_color: colour("published"), line_width: 2 });
  }
  const named = circles.filter(({ county }) => county.id in LANDMARKS);
  // White copies around each name keep it legible over the circles.
  for (const [x_offset, y_offset] of [[-1, -1], [1, -1], [-1, 1], [1, 1], [0, 0]]) {
    figure.text({
      x: named.map((c) => c.x), y: named.map((c) => c.y + c.radius), x_offset, y_offset,
      text: named.map(({ county }) => LANDMARKS[county.id]),
      text_align: "center", text_font: { value: pageStyle.fontFamily }, text_font_size: "12px",
      text_color: x_offset ? "#fff" : colour("ink"),
    });
  }
  const ring = figure.circle({ ...columns(circles.slice(0, 1)), fill_color: null, line_color: colour("published"), line_width: 2.5 });

  function countyAt(x, y) {
    const gap = (circle) => Math.hypot(circle.x - x, circle.y - y) - circle.radius;
    const circle = nearest(circles, gap);
    return gap(circle) < 0.15 ? circle.county : undefined;
  }
  figure.on_event("tap", ({ x, y }) => countyAt(x, y) && onChoose(countyAt(x, y)));
  show("map", figure, (x, y) => {
    const county = countyAt(x, y);
    return county && [
      county.name,
      `${number(county.incidence_7d, 1)} per 100,000 (${counted(county.cases_7d, "case")})`,
      ...(county.is_silent ? [`Silent for ${counted(county.days_without_cases, "day")}`] : []),
    ];
  });
  showLegend("map-legend", [["0", "empty"], ...shadeLegend(breaks), ["Silent: no recent report", "cross"]]);

  return (county) => {
    const chosen = circles.find((circle) => circle.county === county);
    ring.data_source.data = columns([{ ...chosen, radius: chosen.radius + 0.04 }]);
  };
}
