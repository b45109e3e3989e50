// CSV files that a spreadsheet opens as text, and that --labels reads.

const FORMULA = new RegExp(`^(?=${content.formulaStart})`);
const BYTE_ORDER_MARK = "\ufeff"; // without which Excel garbles Chinese

function download(name, header, rows) {
  const cell = (value) => `"${String(value ?? "").replace(FORMULA, "'").replaceAll('"', '""')}"`;
  const lines = rows.map((row) => `${row.map(cell)}\n`);
  const file = new Blob([`${BYTE_ORDER_MARK}${header}\n`, ...lines], { type: "text/csv;charset=utf-8" });
  element("a", { href: URL.createObjectURL(file), download: name }).click();
}

const labelled = () => accounts.filter((account) => account.label);

function downloadLabels() {
  download("labels.csv", ["user_id", "label"], labelled().map(({ id, label }) => [id, label]));
  hasMarksToDownload = false;
}

function downloadRows(some) {
  const columns = {
    user_id: (account) => account.id,
    screen_name: (account) => account.name,
    fake_probability: (account) => account.probability,
    verdict: (account) => account.verdict,
    kind: (account) => account.kind,
    group: (account) => account.group,
    label: (account) => account.label,
    conflicting_mark: (account) => account.conflict?.label,
    reasons: (account) => account.reasons.join("; "),
  };
  const rows = some.map((account) => Object.values(columns).map((valueOf) => valueOf(account)));
  download("accounts.csv", Object.keys(columns), rows);
}

document.addEventListener("marks", () => {
  const count = labelled().length;
  $("#download").textContent = t("Download labels ({})", count);
  $("#download").disabled = !count;
});
$("#download").addEventListener("click", downloadLabels);
