// Saves a chart or map as a picture that stands alone: with title, unit, legend, remark, source and
// day.

import { INK, MUTED, PUBLISHED } from "lib/colours.js";
import { html, svg } from "lib/dom.js";
import { download } from "lib/download.js";
import { whileDrawnAt } from "lib/plot.js";
import { caveats, origin } from "lib/sources.js";
import { t } from "lib/translate.js";

const [WIDTH, MARGIN, MAP_HEIGHT, PIXELS_PER_UNIT] = [900, 24, 720, 2];
const FONT = "Helvetica, Arial, sans-serif";
const STYLES = [
  ...["fill", "fill-opacity", "fill-rule", "font-size", "shape-rendering"],
  ...["stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin"],
];
const pen = html("canvas").getContext("2d");

function widthOf(text, size, weight = 400) {
  pen.font = `${weight} ${size}px ${FONT}`;
  return pen.measureText(text).width;
}

// Breaks items into lines that fit the picture.
function inLines(items, width) {
  const lines = [];
  let x = Infinity;
  for (const item of items) {
    if (x + width(item) > WIDTH) [x] = [0, lines.push([])];
    lines.at(-1).push([item, x]);
    x += width(item);
  }
  return lines;
}

// The picture is a stack of rows, each with a `height` and its `marks`.
function paragraph(text, size, fill, weight = 400) {
  const attributes = { y: size, fill, "font-size": size, "font-weight": weight };
  return inLines(text.split(" "), (word) => widthOf(`${word} `, size, weight)).map((line) => ({
    height: 1.4 * size,
    marks: svg("text", attributes, line.map(([word]) => word).join(" ")),
  }));
}

function swatch({ kind, colour }, x) {
  if (["dots", "rings"].includes(kind)) {
    const fill = kind === "dots" ? colour : "#fff";
    return svg("circle", { cx: x + 8, cy: 13, r: 3.5, fill, stroke: colour, "stroke-width": 1.5 });
  }
  const dashes = { "stroke-dasharray": ["dashed", "unfinished"].includes(kind) ? "4 3" : null };
  if (["line", "thin", "ending", "dashed"].includes(kind)) {
    const width = kind === "line" ? 3 : 2;
    return svg("path", { d: `M${x},13h16`, stroke: colour, "stroke-width": width, ...dashes });
  }
  const look = kind === "unfinished"
    ? { fill: "none", stroke: colour, ...dashes }
    : { fill: colour, "fill-opacity": kind === "stretch" ? 0.2 : 1, stroke: "#c4cad1" };
  return svg("rect", { x: x + 2, y: 7, width: 12, height: 12, ...look });
}

const legend = (keys) =>
  inLines(keys, ({ label }) => widthOf(label, 13) + 38).map((line) => ({
    height: 21,
    marks: line.map(([key, x]) => [
      swatch(key, x),
      svg("text", { x: x + 21, y: 17, fill: INK, "font-size": 13 }, key.label),
    ]),
  }));

// A file has no style sheet, and many programs would scale a map's lines with the map.
function styledCopy(node, unitsPerPixel, inherited = {}) {
  if (node.nodeType === node.TEXT_NODE) return node.cloneNode();
  const [copy, computed, own] = [node.cloneNode(), globalThis.getComputedStyle(node), {}];
  for (const name of STYLES) {
    own[name] = computed.getPropertyValue(name).replace("currentcolor", computed.color);
    if (name === "stroke-width") own[name] = parseFloat(own[name]) * unitsPerPixel;
    if (own[name] !== inherited[name]) copy.setAttribute(name, own[name]);
  }
  for (const name of ["style", "aria-hidden"]) copy.removeAttribute(name);
  copy.append(...[...node.childNodes].map((child) => styledCopy(child, unitsPerPixel, own)));
  return copy;
}

function drawing(host) {
  const shown = host.querySelector("svg");
  const { width, height } = shown.viewBox.baseVal;
  const zoom = host.matches(".map") ? Math.min(WIDTH / width, MAP_HEIGHT / height) : 1;
  const marks = styledCopy(shown, 1 / zoom);
  // The reader's own marks would be a riddle to anyone else.
  marks.querySelector(".cursor, .chosen")?.remove();
  for (const [name, value] of Object.entries({ y: 6, width: WIDTH, height: zoom * height })) {
    marks.setAttribute(name, value);
  }
  return { height: zoom * height + 16, marks };
}

function picture({ title, unit, source, remark, content: { node, keys } }) {
  const credits = [
    origin(source),
    t("Drawn by rki-assets, whose estimates and forecasts are not official figures."),
    node.matches(".map") && `${t("Boundaries, simplified: © GeoBasis-DE / BKG,")} dl-de/by-2-0.`,
  ];
  const rows = [
    ...paragraph(title, 20, INK, 700),
    ...(unit ? paragraph(unit, 14, MUTED) : []),
    ...caveats(source).flatMap((text) => paragraph(text, 14, PUBLISHED, 700)),
    ...legend(keys),
    whileDrawnAt(WIDTH, () => drawing(node)),
    ...(remark ? paragraph(remark, 13, INK) : []),
    ...credits.filter(Boolean).flatMap((text) => paragraph(text, 12, MUTED)),
  ];
  let y = MARGIN;
  const stacked = rows.map(({ height, marks }) => {
    const row = svg("g", { transform: `translate(${MARGIN} ${Math.round(y)})` }, marks);
    y += height;
    return row;
  });
  const [width, height] = [WIDTH + 2 * MARGIN, Math.ceil(y + MARGIN)];
  const whole = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT },
    svg("title", {}, title),
    svg("rect", { width, height, fill: "#fff" }),
    stacked,
  );
  return { width, height, text: new globalThis.XMLSerializer().serializeToString(whole) };
}

export const saveSvg = (about) =>
  download(about, "svg", new Blob([picture(about).text], { type: "image/svg+xml" }));

export async function savePng(about) {
  const { width, height, text } = picture(about);
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const size = { width: PIXELS_PER_UNIT * width, height: PIXELS_PER_UNIT * height };
  const canvas = html("canvas", size);
  canvas.getContext("2d").drawImage(image, 0, 0, size.width, size.height);
  canvas.toBlob((file) => download(about, "png", file));
}
