// What all charts share: Bokeh's figure in the page's style, tooltips, legends and range buttons.

const pageStyle = getComputedStyle(document.body);
const colour = (name) => pageStyle.getPropertyValue(`--${name}`).trim();
const span = (start, end) => new Bokeh.Range1d({ start, end });

function newFigure(options) {
  const figure = Bokeh.Plotting.figure({
    sizing_mode: "stretch_both",
    tools: [],
    toolbar_location: null,
    outline_line_color: null,
    min_border_right: 16,
    ...options,
  });
  for (const axis of [...figure.xaxes, ...figure.yaxes]) {
    axis.setv({
      axis_line_color: null,
      major_tick_line_color: null,
      minor_tick_line_color: null,
      major_label_text_color: colour("muted"),
      major_label_text_font: pageStyle.fontFamily,
      major_label_text_font_size: "12px",
    });
  }
  figure.xgrid.visible = false;
  figure.ygrid.grid_line_color = colour("rule");
  return figure;
}

function labelTicks(axis, labelled) {
  axis.ticker = new Bokeh.FixedTicker({ ticks: labelled.map(([tick]) => tick) });
  axis.major_label_overrides = new Map(labelled);
}

// The finest of weeks, months and years whose labels fit.
function dayTicks(first, last, width) {
  const days = [];
  for (let day = Math.ceil(first); day <= last; day++) days.push([day, new Date(day * DAY_MS)]);
  const month = (date) => MONTHS[date.getUTCMonth()];
  const weeks = (step) => ([day, date]) =>
    day % (7 * step) === 4 && `${date.getUTCDate()} ${month(date)}`;
  const months = (step) => ([, date]) =>
    date.getUTCDate() === 1 &&
    (date.getUTCFullYear() * 12 + date.getUTCMonth()) % step === 0 &&
    (date.getUTCMonth() ? month(date) : String(date.getUTCFullYear()));
  return [weeks(1), weeks(2), ...[1, 2, 3, 6, 12, 24, 60].map(months)]
    .map((label) => days.map((day) => [day[0], label(day)]).filter(([, text]) => text))
    .find((ticks) => ticks.length * (ticks[0]?.[1].includes(" ") ? 70 : 48) < width - 40) ?? [];
}

// A figure whose x axis counts days.
function dayFigure(id, first, last, yRange) {
  const figure = newFigure({ x_range: span(first, last), y_range: yRange });
  labelTicks(figure.xaxes[0], dayTicks(first, last, byId(id).clientWidth));
  figure.xaxes[0].major_tick_line_color = colour("earlier");
  figure.xaxes[0].major_tick_in = 0;
  figure.yaxes[0].formatter = new Bokeh.NumeralTickFormatter({ format: "0,0.[00]" });
  return figure;
}

const shown = new Map();

// Replaces the chart in an element. `describe(x, y)` gives the tooltip's lines, or nothing.
function show(id, figure, describe) {
  const box = byId(id);
  const point = (event) => showTooltip(box, event, describe(event.x, event.y));
  figure.on_event("mousemove", point);
  figure.on_event("tap", point);
  // A finger leaves as soon as it has tapped; its tooltip stays until the next touch or scroll.
  box.onpointerleave = (event) => event.pointerType === "mouse" && hideTooltip();
  box.setAttribute("aria-busy", "true");
  // Bokeh draws asynchronously, so each drawing waits for the one that it replaces.
  const drawing = Promise.resolve(shown.get(id)).then(async (before) => {
    before?.remove();
    const view = await Bokeh.Plotting.show(figure, box);
    await view.ready;
    if (shown.get(id) === drawing) box.setAttribute("aria-busy", "false");
    return view;
  });
  shown.set(id, drawing);
}

function showTooltip(box, { sx, sy }, lines) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.map((line) => element("div", line)));
  const { left, top } = box.getBoundingClientRect();
  const rightmost = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = `${Math.max(8, Math.min(left + sx + 14, rightmost))}px`;
  tooltip.style.top = `${Math.max(8, top + sy - tooltip.offsetHeight - 14)}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

// Each entry is [label, CSS class of its symbol, colour].
function showLegend(id, entries) {
  const items = entries.map(([label, symbol, fill]) => {
    const item = element("li", label);
    const key = Object.assign(element("i"), { className: symbol });
    if (fill) key.style.setProperty("--colour", fill);
    item.prepend(key);
    return item;
  });
  byId(id).replaceChildren(...items);
}

// Buttons for {label: days}, with the first pressed. Returns a function that reads the choice.
function rangeButtons(id, ranges, onChange) {
  let chosen = Object.keys(ranges)[0];
  const buttons = Object.keys(ranges).map((label) => element("button", label));
  const mark = () => buttons.forEach((b) => b.setAttribute("aria-pressed", b.textContent === chosen));
  for (const button of buttons) {
    button.onclick = () => {
      chosen = button.textContent;
      mark();
      onChange();
    };
  }
  mark();
  byId(id).append(...buttons);
  return () => ranges[chosen];
}

function nearest(items, distance) {
  return items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
}
