// The heat map of incidence by age group and week.

const AGE_RANGES = { "1 year": 365, All: Infinity };

function drawAges({ weeks, groups }, days) {
  const end = weeks.at(-1).start + 7;
  const firstWithCases = weeks.find((_, at) => groups.some((group) => group.incidence[at])) ?? weeks[0];
  const cells = groups
    .flatMap((group, row) => weeks.map((week, at) => ({ week, row, value: group.incidence[at] / 10 })))
    .filter(({ week }) => week.start >= Math.max(firstWithCases.start, end - days));
  const start = cells[0].week.start;
  const breaks = growingBreaks(cells.map((cell) => cell.value));
  const fills = cells.map((cell) => shade(breaks, cell.value));
  const hasRoomForGaps = byId("ages-chart").clientWidth > 1.5 * (end - start);

  const figure = dayFigure("ages-chart", start, end + (end - start) * 0.005, span(-0.05, groups.length + 0.05));
  labelTicks(figure.yaxes[0], groups.map((group, row) => [row + 0.5, group.name]));
  figure.ygrid.visible = false;
  figure.quad({
    left: cells.map((cell) => cell.week.start),
    right: cells.map((cell) => cell.week.start + 7),
    bottom: cells.map((cell) => cell.row + 0.02),
    top: cells.map((cell) => cell.row + 0.98),
    fill_color: fills,
    line_color: hasRoomForGaps ? "#fff" : fills,
  });
  const legend = [["0", "empty"], ...shadeLegend(breaks)];
  if (!weeks.at(-1).is_complete) {
    figure.quad({
      left: [end - 7], right: [end], bottom: [0], top: [groups.length],
      fill_color: null, line_color: colour("published"), line_width: 1.5,
      hatch_pattern: "/", hatch_color: "#fff", hatch_scale: 12, hatch_weight: 1,
    });
    legend.push(["Unfinished week", "hatched"]);
  }
  showLegend("ages-legend", legend);
  show("ages-chart", figure, (x, y) => {
    const cell = cells.find(({ week, row }) => row === Math.floor(y) && x >= week.start && x < week.start + 7);
    return cell && [
      `Week ${cell.week.number}, from ${dayText(cell.week.start)}`,
      `Age ${groups[cell.row].name}: ${number(cell.value, 1)} per 100,000`,
      ...(cell.week.is_complete ? [] : ["This week is unfinished."]),
    ];
  });
}
