// Charts, each drawn when it comes into view.

const LAYOUT = {
  margin: { t: 8, r: 8, b: 36, l: 44 },
  legend: { orientation: "h", y: 1, yanchor: "bottom" },
  font: { family: getComputedStyle(document.body).fontFamily },
};
const waiting = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "300px" },
);

// Plotly reads HTML tags in its labels.
const escapeHtml = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

async function draw(node) {
  const { data, layout } = waiting.get(node);
  watcher.unobserve(node);
  await Plotly.newPlot(node, data, { ...structuredClone(LAYOUT), ...layout }, { responsive: true, displayModeBar: false });
  node.on?.("plotly_click", ({ points }) => openAccount(points[0].customdata));
}

function plot(data, layout) {
  const node = element("div", { class: "plot" });
  waiting.set(node, { data, layout });
  watcher.observe(node);
  return node;
}

function chartCard({ title, note, data, layout }) {
  return element("div", { class: "card" }, element("h2", {}, title), note && remark(note), plot(data, layout));
}
