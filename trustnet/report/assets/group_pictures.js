// Pictures of a group: which member did which act, and when. Acts are numbered as in the group's table.

const ACT_COLOURS = "#009e73 #e69f00 #cc79a7 #56b4e9 #332288 #999933 #882255 #44aa99 #aa4499 #117733 #661100 #777".split(" ");
const HIDDEN_AXIS = { visible: false, fixedrange: true };
const NAME_CHARACTERS = 16;
const MAX_NAMED = 24; // more names would overlap

const hoverText = (account) => escapeHtml(joined(account.name, account.id));
const shortName = (account) => escapeHtml([...nameOf(account)].slice(0, NAME_CHARACTERS).join(""));

function onCircle(count, radius) {
  const angles = Array.from({ length: count }, (_, place) => (2 * Math.PI * place) / count);
  return { x: angles.map((angle) => radius * Math.sin(angle)), y: angles.map((angle) => radius * Math.cos(angle)) };
}

function labelSide(x, y) {
  if (Math.abs(x) < 0.01) return y > 0 ? "top center" : "bottom center";
  return x > 0 ? "middle right" : "middle left";
}

// A bipartite graph, with the members around the acts.
function groupNetwork(drawn, acts) {
  const [outer, inner] = [onCircle(drawn.length, 1), onCircle(acts.length, acts.length > 1 ? 0.45 : 0)];
  const edges = acts.map(({ uses }, act) => {
    const members = uses.map(({ user_id }) => drawn.indexOf(byId.get(user_id)));
    const ends = (axis) => members.flatMap((member) => [outer[axis][member], inner[axis][act], null]);
    const line = { width: 1, color: ACT_COLOURS[act] };
    return { x: ends("x"), y: ends("y"), mode: "lines", line, opacity: 0.5, hoverinfo: "skip" };
  });
  const actNodes = {
    ...inner,
    mode: "markers+text",
    text: acts.map((_, act) => act + 1),
    textfont: { color: "#fff" },
    marker: { symbol: "square", size: 20, color: ACT_COLOURS },
    hoverinfo: "skip",
  };
  const memberNodes = {
    ...outer,
    mode: drawn.length <= MAX_NAMED ? "markers+text" : "markers",
    text: drawn.map(shortName),
    textposition: outer.x.map((x, place) => labelSide(x, outer.y[place])),
    hovertext: drawn.map(hoverText),
    cliponaxis: false,
    customdata: drawn.map(({ id }) => id),
    marker: { size: 13, color: drawn.map(({ verdict }) => content.colours[verdict]) },
    hoverinfo: "text",
  };
  const axes = { xaxis: { ...HIDDEN_AXIS }, yaxis: { ...HIDDEN_AXIS, scaleanchor: "x" } };
  return plot([...edges, actNodes, memberNodes], { ...axes, showlegend: false, margin: { t: 16, r: 4, b: 16, l: 4 } });
}

function groupTimeline(drawn, acts) {
  const traces = acts.map((act, number) => {
    const uses = act.uses.filter(({ time }) => time);
    return {
      x: uses.map(({ time }) => time.replace("~", "")),
      y: uses.map(({ user_id }) => drawn.indexOf(byId.get(user_id))),
      text: uses.map(({ user_id, time }) => joined(String(number + 1), time, hoverText(byId.get(user_id)))),
      customdata: uses.map(({ user_id }) => user_id),
      mode: "markers",
      marker: { size: 7, color: ACT_COLOURS[number], opacity: 0.8 },
      hoverinfo: "text",
    };
  });
  const ticks = { tickvals: [...drawn.keys()], ticktext: drawn.map(shortName), showticklabels: drawn.length <= MAX_NAMED };
  // Numbers read the same in every language. An axis of dates alone shows no clock.
  const hasClock = traces.some(({ x }) => x.some((time) => time.includes(":")));
  const withClock = hasClock ? [{ dtickrange: [null, 86399999], value: "%H:%M\n%Y-%m-%d" }] : [];
  return plot(traces, {
    xaxis: { type: "date", tickformat: "%Y-%m-%d", tickformatstops: withClock, nticks: 5, automargin: true },
    yaxis: { ...ticks, autorange: "reversed", zeroline: false, automargin: true, fixedrange: true },
    showlegend: false,
  });
}

function groupPictures(members, acts) {
  const ids = new Set(acts.flatMap(({ uses }) => uses.map(({ user_id }) => user_id)));
  const drawn = members.filter(({ id }) => ids.has(id));
  const isDated = acts.some(({ first }) => first);
  return [
    element(
      "div",
      { class: "grid" },
      part("network", t("Who shared what"), groupNetwork(drawn, acts)),
      isDated && part("timeline", t("When each first did so ({})", t(content.zone)), groupTimeline(drawn, acts)),
    ),
    remark(
      t("Circles are members, coloured by verdict. Squares are the rows of the table."),
      drawn.length < members.length && ` ${t("{} of the {} members are drawn.", drawn.length, members.length)}`,
    ),
  ];
}
