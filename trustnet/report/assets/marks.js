// The analyst's marks. Each has its own key in the browser's storage, so that no tab or report overwrites another's.
//
// An account has `given`, its label in the data or in --labels; `label`, the one in force; and `conflict`, a stored
// mark that is not in force until the analyst says so.

const PREFIX = "trustnet:mark:";
const WHOLE_REPORT_KEY = /^trustnet-[0-9a-f]{16}$/; // under which reports of version 0.1 keep all their marks
const unsaved = new Map(); // what the browser refused to store
let hasMarksToDownload = false;

const sideOf = (label) => (label && label !== "genuine" ? "fake" : label);

function storedMarks() {
  let entries = [];
  try {
    entries = Object.entries(localStorage);
  } catch {
    $("#unsaved").hidden = false;
  }
  return [...new Map([...entries, ...unsaved])].flatMap(([key, value]) => {
    try {
      if (WHOLE_REPORT_KEY.test(key)) return JSON.parse(value).map(([id, label]) => ({ id, label, at: 0 }));
      return key.startsWith(PREFIX) ? [{ ...JSON.parse(value) }] : [];
    } catch {
      return []; // every local file shares this storage
    }
  });
}

// Data sets often number their accounts from 1, so an id alone does not show that a mark is about this account.
const isAbout = (mark, account) => mark.signature === account.signature || (account.name && mark.name === account.name);

function applyMarks(account, marks) {
  const own = marks.findLast((mark) => isAbout(mark, account));
  const mark = own ?? marks.findLast((mark) => mark.label);
  if (!mark || sideOf(mark.label) === sideOf(account.given)) return;
  // A mark overrides a label only if it was made in sight of that label.
  const sawLabel = own && sideOf(own.given) === sideOf(account.given) && own.labelsSavedAt >= content.labelsSavedAt;
  if (sawLabel || (own && !account.given)) account.label = mark.label;
  else if (mark.label || own.given) account.conflict = { ...mark, isOwn: Boolean(own) };
}

function loadMarks() {
  for (const account of accounts) Object.assign(account, { label: account.given, conflict: null });
  const marks = storedMarks().sort((a, b) => a.at - b.at);
  for (const [id, ofOneId] of Map.groupBy(marks, (mark) => mark.id)) byId.has(id) && applyMarks(byId.get(id), ofOneId);
  document.dispatchEvent(new Event("marks"));
}

// Store the label that `labelOf` gives for each of `some` accounts.
function saveMarks(some, labelOf) {
  for (const account of some) {
    const { id, name, signature, given } = account;
    const key = `${PREFIX}${signature}:${id}`;
    const { labelsSavedAt } = content;
    const value = JSON.stringify({ id, name, signature, given, labelsSavedAt, label: labelOf(account), at: Date.now() });
    try {
      localStorage.setItem(key, value);
      unsaved.delete(key);
    } catch {
      unsaved.set(key, value);
      $("#unsaved").hidden = false;
      hasMarksToDownload = true;
    }
  }
  loadMarks();
}

function markButtons(account) {
  const toggle = (side) => () => saveMarks([account], () => (sideOf(account.label) === side ? "" : side));
  const buttons = ["genuine", "fake"].map((side) => button(t(side), toggle(side), { class: side, "data-mark": side }));
  const flag = element("a", { class: "conflict", href: "#conflicts" }, t("conflict"));
  return showMark(element("span", { class: "marks", "data-of": account.id }, buttons, flag));
}

function showMark(holder) {
  const account = byId.get(holder.dataset.of);
  for (const each of holder.querySelectorAll("button")) each.ariaPressed = sideOf(account.label) === each.dataset.mark;
  holder.querySelector(".conflict").hidden = !account.conflict;
  return holder;
}

document.addEventListener("marks", () => document.querySelectorAll(".marks").forEach(showMark));
addEventListener("storage", loadMarks);
addEventListener("beforeunload", (event) => hasMarksToDownload && event.preventDefault());
