// Marks that disagree with the report's labels, or that may be about another account with the same id.

const CONFLICTS_AT_ONCE = 10;
const labelText = (label) => (label ? t(label) : t("no label"));
const keepMarks = (some) => saveMarks(some, (account) => account.conflict.label);
const keepLabels = (some) => saveMarks(some, (account) => account.given);

function conflictRow(account) {
  const { label, name, isOwn } = account.conflict;
  const origin = t("The mark is from a report in which this id had another name or other posts.");
  return element(
    "div",
    { class: "bar row" },
    element(
      "span",
      {},
      accountLink(account),
      " ",
      t("Your mark: {}. This report: {}.", labelText(label), labelText(account.given)),
      !isOwn && element("small", {}, joined(origin, name)),
    ),
    button(t("Use my mark"), () => keepMarks([account]), { class: "keep-mark" }),
    button(t("Use the report's"), () => keepLabels([account]), { class: "keep-label" }),
  );
}

const conflicting = () => accounts.filter((account) => account.conflict);

document.addEventListener("marks", () => {
  const some = conflicting();
  $("#conflicts").hidden = $("#conflict-count").hidden = !some.length;
  $("#conflict-count").textContent = t("Conflicts: {}", some.length);
  $("#conflict-list").replaceChildren(growingList(some, conflictRow, CONFLICTS_AT_ONCE));
});
$("#keep-marks").addEventListener("click", () => keepMarks(conflicting()));
$("#keep-labels").addEventListener("click", () => keepLabels(conflicting()));
