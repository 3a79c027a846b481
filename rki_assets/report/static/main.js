// Connects the controls to the charts.

const data = JSON.parse(byId("chart-data").textContent);
let chosenCounty;

function drawRegion() {
  const regionId = byId("region").value;
  const reason = data.no_estimate[regionId];
  drawCurve("incidence", regionId === "00" ? data.national : data.regional, regionId, regionDays());
  say("no-estimate", reason && `There is no nowcast for the newest publication. ${reason}`);
}

const drawCounty = () => drawCurve("county", data.regional, chosenCounty.id, countyDays());
const drawAgeGroups = () => drawAges(data.ages, ageDays());

function chooseCounty(county) {
  chosenCounty = county;
  describeCounty(county, data.counties);
  markOnMap(county);
  drawCounty();
}

function drawTimeCharts() {
  drawRegion();
  drawCounty();
  drawAgeGroups();
  if (byId("changes-chart")) drawChanges(data.changes);
}

const regionDays = rangeButtons("incidence-ranges", CURVE_RANGES, drawRegion);
const countyDays = rangeButtons("county-ranges", CURVE_RANGES, drawCounty);
const ageDays = rangeButtons("ages-ranges", AGE_RANGES, drawAgeGroups);
const markOnMap = drawMap(data.counties, chooseCounty);
chosenCounty = data.counties[0];
describeCounty(chosenCounty, data.counties);
markOnMap(chosenCounty);
drawTimeCharts();

byId("region").onchange = drawRegion;
offerSearch(data.counties, chooseCounty);
for (const link of document.querySelectorAll("[data-county]")) {
  link.onclick = () => chooseCounty(data.counties.find(({ id }) => id === link.dataset.county));
}
addEventListener("scroll", hideTooltip);
addEventListener("pointerdown", hideTooltip, { capture: true });

// Bokeh stretches a chart by itself, but the date labels were chosen for the old width.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (Math.abs(innerWidth - drawnWidth) < 100) return;
  drawnWidth = innerWidth;
  drawTimeCharts();
});
