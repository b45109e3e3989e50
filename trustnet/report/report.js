// Users' text enters the page only through `element`, as text nodes.
"use strict";

const PAGE_ROWS = 25;
const $ = (selector) => document.querySelector(selector);
const content = JSON.parse($("#content").textContent);
const verdicts = Object.keys(content.colours);
const details = new Map(content.details.map((entry) => [entry.id, entry]));
const accounts = content.accounts.id.map((_, row) => {
  const account = Object.fromEntries(Object.entries(content.accounts).map(([key, column]) => [key, column[row]]));
  account.verdict = verdicts[account.verdict];
  account.words = `${account.id}\n${account.name}\n${account.kind}\n${account.reasons}`.toLowerCase();
  return account;
});
const byId = new Map(accounts.map((account) => [account.id, account]));
const view = { rows: accounts, page: 0, key: "probability", descending: true };

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// Labels. Marks outlive a reload where the browser lets a file keep them.

const storageKey = `trustnet-${content.key}`;
const marks = new Map(withStorage((storage) => JSON.parse(storage.getItem(storageKey))) ?? []);
for (const [id, label] of marks) byId.has(id) && (byId.get(id).label = label);

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const sideOf = (label) => (label && label !== "genuine" ? "fake" : label);

function markButtons(account) {
  const button = (side) =>
    element("button", { class: side, "data-mark": side, "aria-pressed": sideOf(account.label) === side }, side);
  return element("span", { class: "marks", "data-of": account.id }, button("genuine"), button("fake"));
}

function mark(account, side) {
  account.label = sideOf(account.label) === side ? "" : side;
  marks.set(account.id, account.label);
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify([...marks])));
  for (const button of document.querySelectorAll("[data-mark]")) {
    if (button.parentNode.dataset.of === account.id) {
      button.setAttribute("aria-pressed", button.dataset.mark === account.label);
    }
  }
  countLabels();
}

function countLabels() {
  const count = accounts.filter((account) => account.label).length;
  $("#marked").textContent = count.toLocaleString("en");
  $("#download").disabled = !count;
}

function downloadLabels() {
  const formula = new RegExp(`^(?=${content.formulaStart})`);
  const cell = (text) => `"${text.replace(formula, "'").replaceAll('"', '""')}"`;
  const rows = accounts.filter((account) => account.label).map(({ id, label }) => `${cell(id)},${cell(label)}\n`);
  const file = new Blob(["user_id,label\n", ...rows], { type: "text/csv;charset=utf-8" });
  element("a", { href: URL.createObjectURL(file), download: "labels.csv" }).click();
}

// The table.

const verdictOf = (account) =>
  element("span", { class: account.verdict }, account.verdict, account.kind && ` (${account.kind})`);

function tableRow(account) {
  return element(
    "tr",
    { "data-account": account.id },
    element("td", {}, element("button", { class: "link" }, account.id)),
    element("td", {}, account.name),
    element("td", {}, account.probability.toFixed(3)),
    element("td", {}, verdictOf(account)),
    element("td", { class: "reasons" }, account.reasons),
    element("td", {}, markButtons(account)),
  );
}

function select() {
  const words = $("#search").value.trim().toLowerCase();
  const verdict = $("#filter").value;
  const { key, descending } = view;
  view.rows = accounts
    .filter((account) => account.words.includes(words) && (!verdict || account.verdict === verdict))
    .sort((a, b) => ((a[key] > b[key]) - (a[key] < b[key])) * (descending ? -1 : 1));
  for (const header of document.querySelectorAll("[data-sort]")) {
    header.ariaSort = header.dataset.sort !== key ? "none" : descending ? "descending" : "ascending";
  }
  showPage(0);
}

function showPage(page) {
  const [start, total] = [page * PAGE_ROWS, view.rows.length];
  const rows = view.rows.slice(start, start + PAGE_ROWS);
  view.page = page;
  $("#table tbody").replaceChildren(...rows.map(tableRow));
  $("#shown").textContent = total ? `${start + 1} to ${start + rows.length} of ${total.toLocaleString("en")}` : "No account matches.";
  $("#previous").disabled = !page;
  $("#next").disabled = start + PAGE_ROWS >= total;
}

// Charts, each drawn when it comes into view.

const waiting = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "300px" },
);

async function draw(node) {
  const { data, layout } = waiting.get(node);
  const shared = { margin: { t: 8, r: 8, b: 36, l: 44 }, legend: { orientation: "h", y: 1, yanchor: "bottom" } };
  watcher.unobserve(node);
  await Plotly.newPlot(node, data, { ...shared, ...layout }, { responsive: true, displayModeBar: false });
  node.on("plotly_click", ({ points }) => openAccount(points[0].customdata));
}

function plot(data, layout) {
  const node = element("div", { class: "plot" });
  waiting.set(node, { data, layout });
  watcher.observe(node);
  return node;
}

function chartCard({ title, note, data, layout }) {
  return element("div", { class: "card" }, element("h2", {}, title), note && element("p", { class: "note" }, note), plot(data, layout));
}

// One account.

const part = (title, ...children) => element("div", {}, element("h3", {}, title), ...children);
const remark = (text) => element("p", { class: "note" }, text);

function rhythm(title, x, own, typical) {
  const traces = [
    { type: "bar", name: "this account", x, y: own, marker: { color: "#1b1f24" } },
    { name: "those called genuine", x, y: typical, mode: "lines", line: { color: content.colours.genuine } },
  ];
  return part(title, plot(traces.slice(0, typical.some(Boolean) ? 2 : 1), { yaxis: { tickformat: ".0%" }, xaxis: { automargin: true } }));
}

function topicMix(topics) {
  const shares = Object.entries(topics ?? {}).sort((a, b) => b[1] - a[1]);
  const items = shares.map(([topic, share]) => element("li", {}, `${topic}: ${Math.round(100 * share)}%`));
  return part("Topics of its latest posts", items.length ? element("ul", {}, items) : remark("Topics are known for Chinese text only."));
}

function postQuote({ text, time, contribution }) {
  const effect = contribution ? `moves its log-odds ${Math.abs(contribution)} towards ${contribution > 0 ? "fake" : "genuine"}` : "barely moves its score";
  return element("p", { class: "post" }, element("small", {}, time && `${time} · `, effect), text);
}

function pictureFigure({ picture, mask, consistency, forgery }) {
  const image = () => element("img", { src: picture, alt: "A picture that it posted" });
  const scores = [consistency !== null && `fit to the text ${consistency}`, forgery !== null && `forgery ${forgery}`];
  return element(
    "figure",
    {},
    element("span", {}, image()),
    mask && element("span", {}, image(), element("img", { class: "mask", src: mask, alt: "Where it may be altered" })),
    element("figcaption", {}, scores.filter(Boolean).join(" · ")),
  );
}

function detailParts({ profile, hours, gaps, topics, posts, pictures }) {
  const facts = Object.entries(profile).filter(([, value]) => value);
  return [
    remark(facts.map(([name, value]) => `${name.replace("_", " ")}: ${value}`).join(" · ")),
    element(
      "div",
      { class: "grid" },
      hours && rhythm("Hour of posting (UTC)", [...hours.keys()], hours, content.typical.hours),
      gaps && rhythm("Pauses between posts", content.gapNames, gaps, content.typical.gaps),
      posts && topicMix(topics),
    ),
    posts && part("Most telling of its latest posts", posts.map(postQuote)),
    pictures &&
      part(
        "Pictures",
        element("div", { class: "pictures" }, pictures.map(pictureFigure)),
        remark("Red marks where a picture may be altered. Screenshots, collages and filters often score as forged."),
      ),
  ];
}

function openAccount(id) {
  const account = byId.get(id);
  if (!account) return;
  const reasons = account.reasons.split("; ").filter(Boolean);
  $("#account").querySelectorAll(".js-plotly-plot").forEach((node) => Plotly.purge(node));
  $("#account").replaceChildren(
    element(
      "div",
      {},
      element("div", { class: "bar" }, element("h2", {}, account.name && `${account.name} · `, account.id), markButtons(account)),
      element("p", {}, verdictOf(account), `, with probability ${account.probability.toFixed(3)}`),
      part("Reasons", reasons.length ? element("ul", {}, reasons.map((reason) => element("li", {}, reason))) : remark("`trustnet score` gives them.")),
      details.has(id) ? detailParts(details.get(id)) : remark("Posts and pictures come with the likeliest fakes only. --details sets how many."),
    ),
  );
  $("#details").open || $("#details").showModal();
}

document.addEventListener("click", ({ target }) => {
  const header = target.closest("[data-sort]");
  if (target.dataset.mark) mark(byId.get(target.parentNode.dataset.of), target.dataset.mark);
  else if (target.closest("[data-account]")) openAccount(target.closest("[data-account]").dataset.account);
  else if (header) {
    Object.assign(view, { key: header.dataset.sort, descending: view.key === header.dataset.sort && !view.descending });
    select();
  }
});
$("#search").addEventListener("input", select);
$("#filter").addEventListener("change", select);
$("#previous").addEventListener("click", () => showPage(view.page - 1));
$("#next").addEventListener("click", () => showPage(view.page + 1));
$("#download").addEventListener("click", downloadLabels);
$("#mistakes")?.append(...content.mistakes.map((id) => tableRow(byId.get(id))));
for (const holder of document.querySelectorAll("[data-charts]")) {
  holder.append(...content.charts[holder.dataset.charts].map(chartCard));
}
select();
countLabels();
