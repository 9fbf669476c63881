// Draws the page. The tables work at once; the charts wait for their arrays.
const REVIEWED = "#finding-list, #gap-list, #overrules";
for (const holder of document.querySelectorAll(".table"))
  (holder.matches(REVIEWED) ? offerReview : manageTable)(holder);
for (const button of document.querySelectorAll(".save")) button.onclick = save;
addEventListener("beforeunload", (event) => {
  if (!isSaved) event.preventDefault();
});
showDecisions();

document.getElementById("copy").onclick = () => {
  getSelection().selectAllChildren(document.getElementById("paragraph"));
  navigator.clipboard?.writeText(getSelection().toString());
};

await Promise.all(everySeries.map(unpackSeries));
const eachFigure = (kind, draw) => document.querySelectorAll(`figure.${kind}`).forEach(draw);
const seriesView = new View(document.querySelector("#series .tools"));
eachFigure("gap-map", drawGapMap);
offerSeries(seriesView);
eachFigure("section", (figure, index) => drawSection(figure, seriesView, record.sections[index]));
eachFigure("curves", (figure, index) => drawCurves(figure, record.curves[index]));
document.getElementById("phase-space")?.addEventListener(
  "toggle",
  () => {
    eachFigure("attractor", (figure, index) => drawAttractor(figure, record.attractors[index]));
  },
  { once: true },
);
document.body.dataset.ready = true;
