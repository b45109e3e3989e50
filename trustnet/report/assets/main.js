// Fill the page.

loadMarks();
for (const { group, size } of content.groups) {
  $("#group").append(element("option", { value: group }, joined(groupName(group), t("{} accounts", size))));
}
select();
$("#group-list").append(growingList(content.groups, groupEntry, GROUPS_AT_ONCE));
$("#mistakes")?.append(...content.mistakes.map((id) => tableRow(byId.get(id))));
for (const holder of document.querySelectorAll("[data-charts]")) {
  holder.append(...content.charts[holder.dataset.charts].map(chartCard));
}
