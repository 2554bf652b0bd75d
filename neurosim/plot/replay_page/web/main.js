// Builds the page from its data.

const data = await unpack(JSON.parse(byId("data").textContent));
const [Record, RunPanel, Chart] = data.searches
  ? [SearchRecord, SearchPanel, SearchChart]
  : [RunRecord, Panel, EnergyChart];
const runs = (data.searches ?? data.runs).map((run) => new Record(run));
document.documentElement.classList.toggle(
  "with-greys",
  runs.some((run) => run.isGraded),
);
const player = new ReplayPlayer(runs, data.end, show);
const panels = runs.map(
  (run, k) => new RunPanel(run, RUN_COLOURS[k], (neuron) => player.choose(neuron), show),
);
const chart = new Chart(byId("chart"), runs, data.end, (time) => player.seek(time));
const controls = new Controls(runs, player, chart);
let legendShown = null;

function show() {
  for (const panel of panels) panel.show(player);
  chart.show(player.time);
  controls.show();
  const legend = `${panels.map(({ kind }) => kind)} ${player.chosen !== null}`;
  if (legend !== legendShown) showLegend(panels, player.chosen !== null);
  legendShown = legend;
  for (const choice of byId("drawings").children) {
    choice.setAttribute(
      "aria-pressed",
      panels.some(({ kind }) => kind === choice.textContent),
    );
  }
}

if (runs.some((run) => Object.keys(run.layouts).length > 1)) {
  const drawAs = (kind) => () => {
    for (const panel of panels) panel.use(kind);
    show();
  };
  const kinds = new Set(runs.flatMap((run) => Object.keys(run.layouts)));
  byId("drawings").append(...[...kinds].map((kind) => button(kind, drawAs(kind))));
}
byId("runs").append(...panels.map((panel) => panel.element));
if (data.searches) adaptToSearch(runs[0], player);
else showEnergyLegend(runs);
byId("unready").remove();
document.body.classList.toggle("framed", Boolean(window.frameElement));
document.querySelector("main").removeAttribute("aria-busy");
show();

const resizes = new ResizeObserver(() =>
  requestAnimationFrame(() => {
    show();
    // In a notebook, the frame grows to fit the page.
    window.frameElement?.style.setProperty("height", `${document.body.offsetHeight + 2}px`);
  }),
);
for (const box of document.querySelectorAll("body, .holder")) resizes.observe(box);
