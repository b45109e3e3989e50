// The report's data, and the helpers that every part of the page uses.
// Users' text enters the page only through `element`, as text nodes, and through `escapeHtml` in charts.

const $ = (selector) => document.querySelector(selector);
const content = JSON.parse($("#content").textContent);
const verdicts = Object.keys(content.colours);
const catalogue = new Map(Object.entries(content.catalogue));

const accounts = content.accounts.id.map((_, row) => {
  const account = Object.fromEntries(Object.entries(content.accounts).map(([key, column]) => [key, column[row]]));
  account.verdict = verdicts[account.verdict];
  account.reasons = account.reasons.map((index) => content.reasons[index]);
  return account;
});
const byId = new Map(accounts.map((account) => [account.id, account]));

const formatted = (value) => (typeof value === "number" ? value.toLocaleString("en") : value);

// Translate `template`, and fill its {} or {0} with `values`.
function t(template, ...values) {
  let next = 0;
  return (catalogue.get(template) ?? template).replace(/\{(\d*)\}/g, (_, place) => formatted(values[place || next++]));
}

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function button(text, action, attributes = {}) {
  const node = element("button", attributes, text);
  node.addEventListener("click", action);
  return node;
}

const remark = (...children) => element("p", { class: "note" }, children);
const part = (name, title, ...children) => element("section", { class: name }, element("h3", {}, title), children);
const joined = (...texts) => texts.filter(Boolean).join(" · ");
const nameOf = (account) => account.name || account.id;
const accountLink = (account, text = nameOf(account)) =>
  element("button", { class: `link ${account.verdict}`, "data-account": account.id }, text);

// A list that shows `step` more of its items at each click, and says how many are left.
function growingList(items, render, step) {
  const list = element("div", {});
  const more = button("", grow, { class: "more" });
  function grow() {
    list.append(...items.slice(list.childElementCount, list.childElementCount + step).map(render));
    more.textContent = t("Show more ({} left)", items.length - list.childElementCount);
    more.hidden = list.childElementCount === items.length;
  }
  grow();
  return element("div", {}, list, more);
}

const unpackedParts = new Map();

// Read what `packed` in evidence.py wrote.
function unpack(text) {
  if (!unpackedParts.has(text)) {
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpackedParts.set(text, new Response(stream).json());
  }
  return unpackedParts.get(text);
}
