// Search ranks as `recall` does, so it finds what an agent would find.

import { post } from "./api.js";
import { html } from "./dom.js";
import { withMatches } from "./matches.js";
import { toMark } from "./place.js";
import { addressForm, badge, choice, field, heading, notice } from "./widgets.js";
import { counted, day, listed, minute } from "./wording.js";

const ORDERS = [
  ["", "Best first"],
  ["time", "Oldest first"],
];

export async function searchView({ project, label, as_of, query = "", order }) {
  const form = addressForm(
    field(
      "Words or a question",
      html("input", { id: "query", name: "query", type: "search", value: query, "data-wanted": !query }),
    ),
    field("Order", choice("order", ORDERS, order)),
    html("button", { id: "search" }, "Search"),
  );
  const top = [heading("Search", `Finds turns and handoffs in ${label} as an agent's recall does.`), form];
  if (!query.trim()) return top;
  const { sections, turns } = await post("/view/search", { query, project, as_of });
  const found = [...sections, ...turns];
  if (found.length === 0) {
    return [top, notice("Nothing matches", `Try other words${as_of === undefined ? "" : ", or a later moment"}.`)];
  }
  if (order === "time") found.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const best = (some, noun) => some.length > 0 && counted(some.length, noun);
  return [
    top,
    html("p", { class: "quiet", role: "status" }, listed(best(sections, "section"), best(turns, "turn"))),
    html("ol", { class: "turns hits" }, found.map(hitItem)),
  ];
}

function hitItem({ mark, at, source, role, excerpt, words, standing }) {
  const href = toMark(mark, { find: words.join(" ") });
  return html(
    "li",
    { class: `turn ${role}` },
    html(
      "div",
      { class: "turn-head" },
      html("b", {}, source),
      html("a", { id: `hit-${mark}`, href }, role === "handoff" ? day(at) : minute(at)),
      standing.map((each) => badge(each, "failed")),
      html("a", { id: `hit-mark-${mark}`, class: "mark", href }, mark),
    ),
    withMatches(html("p", { class: "text", dir: "auto" }, excerpt), words),
  );
}
