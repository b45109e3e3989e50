// One account: its profile, its reasons with their posts, its rhythm, topics and pictures.

const details = new Map(content.details.map((entry) => [entry.id, entry]));
const named = new Set(content.named);

function profileFacts(profile) {
  const shown = (value) => (typeof value === "boolean" ? (value ? t("yes") : t("no")) : formatted(value));
  const facts = Object.entries(profile).filter(([, value]) => value !== null && value !== "");
  const fact = ([column, value]) =>
    element("div", { class: column === "description" ? "wide" : "" }, [
      element("dt", {}, content.fieldNames[column] ?? column),
      element("dd", {}, shown(value)),
    ]);
  return element("dl", { class: "facts" }, facts.map(fact));
}

// Only the first reason that has posts starts open, so that all the reasons stay in sight.
function reasonList(account, evidence) {
  const items = account.reasons.map((reason, place) => {
    const posts = postList(evidence, String(place));
    return element("li", {}, posts ? element("details", {}, element("summary", {}, reason), posts) : reason);
  });
  const list = element("ul", {}, items);
  list.querySelector("details")?.toggleAttribute("open");
  return list;
}

function rhythm(title, x, own, typical) {
  if (!own?.some(Boolean)) return null;
  const traces = [
    { type: "bar", name: t("this account"), x, y: own, marker: { color: "#1b1f24" } },
    { name: t("those called genuine"), x, y: typical, mode: "lines", line: { color: content.colours.genuine } },
  ];
  const layout = { yaxis: { ticksuffix: "%" }, xaxis: { automargin: true } };
  return part("rhythm", title, plot(traces.slice(0, typical.some(Boolean) ? 2 : 1), layout));
}

function topicCounts(topics) {
  const items = topics.map(([topic, count]) => element("li", {}, t("{}: {}", t(topic), count)));
  const total = topics.reduce((sum, [, count]) => sum + count, 0);
  return part("topics", t("Topics of its latest Chinese posts ({})", total), element("ul", {}, items));
}

function pictureFigure({ picture, mask, consistency, forgery }) {
  const image = () => element("img", { src: picture, alt: t("A picture that it posted") });
  const overlay = mask && element("img", { class: "mask", src: mask, alt: t("Where it may be altered") });
  const scores = [consistency !== null && t("fit to the text {}", consistency), forgery !== null && t("forgery {}", forgery)];
  return element(
    "figure",
    {},
    element("span", {}, image()),
    overlay && element("span", {}, image(), overlay),
    element("figcaption", {}, joined(...scores)),
  );
}

function pictureList(pictures) {
  const caveat = t("Red marks where a picture may be altered. Screenshots, collages and filters often score as forged.");
  return part("images", t("Pictures"), element("div", { class: "pictures" }, pictures.map(pictureFigure)), remark(caveat));
}

// The option is there to be pasted into a shell, so an id that a shell would not take as one word goes in a file.
function howToGetTheRest(account, evidence) {
  const advice = evidence.has_posts
    ? t("For every post that the model read, write the report again with:")
    : t("This file holds no posts of this account. To see them, write the report again with:");
  const isPlain = /^[\p{L}\p{N}_][\p{L}\p{N}_.:@/-]*$/u.test(account.id);
  const option = element("code", {}, `--accounts ${isPlain ? account.id : "ids.txt"}`);
  return element("p", { class: "note rest" }, advice, " ", option, !isPlain && ` ${t("(a file that holds its id)")}`);
}

function accountParts(account, evidence) {
  const { topics, pictures } = details.get(account.id) ?? {};
  const [shared, latest] = [postList(evidence, "shared"), postList(evidence, "latest")];
  const summary = t(", with probability {}", account.probability.toFixed(3));
  return [
    element("div", { class: "bar" }, element("h2", {}, joined(account.name, account.id)), markButtons(account)),
    element("p", {}, verdictOf(account), summary, account.group !== null && ` · ${groupName(account.group)}`),
    part("profile", t("Profile"), profileFacts(evidence.profile)),
    part("reasons", t("Reasons"), reasonList(account, evidence)),
    element(
      "div",
      { class: "grid" },
      rhythm(t("Hour of posting ({})", t(content.zone)), [...Array(24).keys()], evidence.hours, content.typical.hours),
      rhythm(t("Pauses between posts"), content.gapNames, evidence.gaps, content.typical.gaps),
      topics && topicCounts(topics),
    ),
    pictures && pictureList(pictures),
    shared && part("shared", t("Shared with its group"), shared),
    latest && part("latest", content.isDated ? t("Latest posts") : t("Posts"), latest),
    evidence.has_posts && !latest
      ? remark(t("The data has no posts of this account."))
      : content.hasPosts && !named.has(account.id) && howToGetTheRest(account, evidence),
  ];
}

async function openAccount(id) {
  const account = byId.get(id);
  if (!account) return;
  const evidence = (await unpack(content.parts[account.part])).find(({ profile }) => profile.user_id === id);
  $("#account").querySelectorAll(".js-plotly-plot").forEach((node) => Plotly.purge(node));
  $("#account").replaceChildren(element("div", {}, accountParts(account, evidence)));
  $("#details").open || $("#details").showModal();
  $("#details").scrollTop = 0;
}

document.addEventListener("click", ({ target }) => {
  if (target.closest(".conflict")) $("#details").close();
  else if (!target.closest(".marks")) openAccount(target.closest("[data-account]")?.dataset.account);
});
