// Colour classes for incidence, which runs from under 1 to thousands, so classes follow the data.

// ColorBrewer's YlGnBu (Cynthia Brewer): it darkens steadily, so it reads without colour vision.
const SHADES = ["#edf8b1", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#253494", "#081d58"];
const ROUND_STEPS = [0.1, 1, 10, 100, 1000].flatMap((power) => [power, 2 * power, 5 * power]);

// Equal classes. The highest few values share the last, so that an outlier does not pale the rest.
function evenBreaks(values) {
  const high = [...values].sort((a, b) => a - b)[Math.floor(values.length * 0.97)];
  const steps = [...ROUND_STEPS, 2.5, 25, 30, 250, 300].sort((a, b) => a - b);
  const step = steps.find((step) => step * SHADES.length >= high) ?? steps.at(-1);
  return SHADES.slice(1).map((_, index) => step * (index + 1));
}

// Classes that about double, for waves of very different height.
function growingBreaks(values) {
  const highest = Math.max(...values);
  const count = SHADES.length - 1;
  const end = Math.max(count + 1, ROUND_STEPS.filter((step) => step <= highest).length);
  return ROUND_STEPS.slice(end - count, end);
}

function shade(breaks, value) {
  return value === 0 ? "#fff" : SHADES[breaks.filter((limit) => value >= limit).length];
}

function shadeLegend(breaks) {
  const limits = breaks.map((limit) => limit.toLocaleString("en-US"));
  const ranges = limits.map((low, index) => (limits[index + 1] ? `${low}–${limits[index + 1]}` : `${low}+`));
  return [`under ${limits[0]}`, ...ranges].map((label, index) => [label, "", SHADES[index]]);
}
