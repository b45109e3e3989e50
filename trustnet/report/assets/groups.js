// Coordinated groups, from the one with the most expected fakes.

const GROUPS_AT_ONCE = 10;
const MEMBERS_AT_ONCE = 200;
const membersOf = Map.groupBy(accounts, (account) => account.group);

const timeSpan = ({ first, last }) => (first === last ? first : t("{} to {}", first, last));
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${formatted(Math.round(1000 * share) / 10)}%`);

function actRow(act, number) {
  const cells = [
    element("span", { class: "act", style: `background: ${ACT_COLOURS[number]}` }, String(number + 1)),
    [t(act.kind), element("small", { class: "example" }, act.example)],
    formatted(act.sharers),
    act.others !== null && percent(act.others),
    timeSpan(act),
  ];
  return element("tr", {}, cells.map((cell) => element("td", {}, cell)));
}

function actTable(acts, total) {
  const titles = ["", t("What, with its first post"), t("Members"), t("Other accounts"), t("When")];
  const header = element("tr", {}, titles.map((title) => element("th", {}, title)));
  return [
    element("div", { class: "scroll" }, element("table", { class: "acts" }, element("thead", {}, header), element("tbody", {}, acts.map(actRow)))),
    acts.length < total && remark(t("These are the {} most widely shared of {}.", acts.length, total)),
  ];
}

// Marking a group leaves alone each member that has a label or a conflict, so that it loses no mark.
function groupActions(group, members) {
  const outcome = element("span", { class: "outcome", role: "status" });
  function markAll(side) {
    const open = members.filter((account) => !account.label && !account.conflict);
    saveMarks(open, () => side);
    const others = members.filter((account) => sideOf(account.label) !== side).length;
    function undo() {
      saveMarks(open.filter((account) => sideOf(account.label) === side), () => "");
      outcome.replaceChildren();
    }
    outcome.replaceChildren(
      element(
        "span",
        {},
        t("Marked: {}.", open.length),
        others > 0 && ` ${t("Left alone, for another label or a conflict: {}.", others)}`,
        open.length > 0 && [" ", button(t("Undo"), undo, { class: "link undo" })],
      ),
    );
  }
  return element(
    "div",
    { class: "actions" },
    button(t("Mark all fake"), () => markAll("fake"), { class: "fake" }),
    button(t("Mark all genuine"), () => markAll("genuine"), { class: "genuine" }),
    button(t("Show in the table"), () => showGroupInTable(group), { class: "to-table" }),
    outcome,
  );
}

async function groupBody({ group, total }, members) {
  const { acts } = (await unpack(content.groupActs)).find((each) => each.group === group);
  return element(
    "div",
    {},
    groupActions(group, members),
    acts ? [groupPictures(members, acts), actTable(acts, total)] : remark(t("No single act sets this group apart.")),
    part("members", t("Members"), growingList(members, (account) => accountLink(account), MEMBERS_AT_ONCE)),
  );
}

function groupEntry(headline) {
  const { group, size, expected, kind, sharers, example } = headline;
  const members = membersOf.get(group);
  const called = members.filter(({ verdict }) => verdict === "fake").length;
  const summary = element(
    "summary",
    {},
    element("strong", {}, joined(groupName(group), t("{} accounts", size))),
    " · ",
    joined(t("expected fakes: {}", expected.toFixed(1)), t("called fake: {}", called), timeSpan(headline)),
    kind && element("small", {}, joined(t("{} of them share {}", sharers, t(kind)), example)),
  );
  const entry = element("details", { class: "row", "data-group": group }, summary);
  entry.addEventListener("toggle", async () => entry.append(await groupBody(headline, members)), { once: true });
  return entry;
}
