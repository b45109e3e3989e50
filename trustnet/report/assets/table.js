// The table of accounts, with its search, filters and pages.

const PAGE_ROWS = 25;
const view = { rows: accounts, page: 0, key: "probability", descending: true };

const groupName = (group) => t("Group {}", String(group));
const verdictOf = (account) =>
  element("span", { class: account.verdict }, t(account.verdict), account.kind && ` (${account.kind})`);

function tableRow(account) {
  return element(
    "tr",
    { "data-account": account.id },
    element("td", {}, element("button", { class: "link" }, account.id)),
    element("td", {}, account.name),
    element("td", {}, account.probability.toFixed(3)),
    element("td", {}, verdictOf(account)),
    element("td", {}, String(account.group ?? "")),
    element("td", { class: "reasons" }, account.reasons.join(t("; "))),
    element("td", {}, markButtons(account)),
  );
}

// Each filter lists the choices that an account matches.
const FILTERS = {
  "#verdict": (account) => [account.verdict],
  "#group": (account) => (account.group === null ? ["none"] : ["any", String(account.group)]),
  "#mark": (account) => [sideOf(account.label) || "none", account.conflict && "conflict"],
};

function searchText(account) {
  return (account.words ??= [account.id, account.name, account.kind, ...account.reasons].join("\n").toLowerCase());
}

function select() {
  const words = $("#search").value.trim().replace(/^@/, "").toLowerCase();
  const tests = Object.entries(FILTERS).flatMap(([selector, choicesOf]) => {
    const { value } = $(selector);
    return value ? [(account) => choicesOf(account).includes(value)] : [];
  });
  if (words) tests.push((account) => searchText(account).includes(words));
  const { key, descending } = view;
  const order = (a, b) => ((a > b) - (a < b)) * (descending ? -1 : 1);
  view.rows = accounts
    .filter((account) => tests.every((test) => test(account)))
    .sort((a, b) => (a[key] === null) - (b[key] === null) || order(a[key], b[key]));
  for (const header of document.querySelectorAll("[data-sort]")) {
    header.ariaSort = header.dataset.sort !== key ? "none" : descending ? "descending" : "ascending";
  }
  $("#download-rows").textContent = t("Download these rows ({})", view.rows.length);
  $("#download-rows").disabled = !view.rows.length;
  showPage(0);
}

function showPage(page) {
  const [start, total] = [page * PAGE_ROWS, view.rows.length];
  const rows = view.rows.slice(start, start + PAGE_ROWS);
  view.page = page;
  $("#table tbody").replaceChildren(...rows.map(tableRow));
  $("#shown").textContent = total ? t("{} to {} of {}", start + 1, start + rows.length, total) : t("No account matches.");
  $("#previous").disabled = !page;
  $("#next").disabled = start + PAGE_ROWS >= total;
}

function showGroupInTable(group) {
  for (const selector of ["#search", ...Object.keys(FILTERS)]) $(selector).value = "";
  $("#group").value = group;
  select();
  $("#accounts").scrollIntoView();
}

for (const header of document.querySelectorAll("[data-sort]")) {
  header.addEventListener("click", () => {
    Object.assign(view, { key: header.dataset.sort, descending: view.key === header.dataset.sort && !view.descending });
    select();
  });
}
for (const selector of ["#search", ...Object.keys(FILTERS)]) $(selector).addEventListener("input", select);
$("#previous").addEventListener("click", () => showPage(view.page - 1));
$("#next").addEventListener("click", () => showPage(view.page + 1));
$("#download-rows").addEventListener("click", () => downloadRows(view.rows));
