// A restore as an agent would get it, beside an account of why and at what cost. It is no injection, and logs none.

import { get, post } from "./api.js";
import { html } from "./dom.js";
import { toView } from "./place.js";
import { addressForm, badge, choice, field, heading, markLink, recordText } from "./widgets.js";
import { counted, day, listed } from "./wording.js";

const WARM_BUDGET = 3000;
const KINDS = [
  ["", "Warm restore"],
  ["compaction", "After compaction"],
  ["full", "Every handoff"],
];

export async function restoreView({ project, label, as_of, message, family, kind, budget }) {
  const limit = budget ? Number(budget) : kind === "full" ? null : WARM_BUDGET;
  const after = kind === "compaction" ? kind : null;
  const request = { message, project, family, as_of, after, budget: limit, full: kind === "full" };
  const input = (name, attributes) => html("input", { id: name, name, ...attributes });
  return [
    heading("Restore preview", `What an agent starting on ${label} would be told.`),
    addressForm(
      field("First message", input("message", { value: message, placeholder: "None: the latest work" })),
      field("Family", input("family", { value: family, placeholder: "Any" })),
      field("Kind", choice("kind", KINDS, kind)),
      field("Budget", input("budget", { type: "number", min: 1, value: budget, placeholder: limit ?? "None" })),
      html("button", { id: "preview" }, "Preview"),
    ),
    // A refusal leaves the form in place, since the remedy is in one of its fields.
    await preview(request).then(
      (restore) => html("div", { class: "preview" }, recordText(restore.text), account(restore, limit, message)),
      (error) => html("p", { class: "card fault", role: "alert" }, error.message),
    ),
  ];
}

async function preview(request) {
  if (request.family) await get("/view/family", { name: request.family });
  return post("/v1/restore", request);
}

function account({ tokens, confidence, basis, sections, marks }, limit, message) {
  const part = (title, ...content) => html("section", {}, html("h2", {}, title), content);
  const turns = marks.filter((mark) => mark.startsWith("t"));
  return html(
    "aside",
    { class: "card account", "aria-label": "Account of the restore" },
    part(
      "Cost",
      html(
        "p",
        { class: "cost" },
        html("b", {}, tokens.toLocaleString()),
        limit ? ` of ${counted(limit, "token")}` : " tokens",
      ),
      limit && html("progress", { value: tokens, max: limit, "aria-label": "Share of the budget" }),
    ),
    // Confidence is measured only for the match to a message.
    part("Why", html("p", {}, `Chosen by ${basis}. `, message && badge(`confidence ${confidence}`, confidence))),
    sections.length > 0 && part("Sections", html("ol", {}, sections.toSorted(byRank).map(sectionItem))),
    turns.length > 0 &&
      part(
        "Turns cited",
        html(
          "p",
          {},
          turns.map((mark) => [markLink(mark), " "]),
        ),
      ),
  );
}

function byRank(a, b) {
  return (a.rank ?? Number.MAX_SAFE_INTEGER) - (b.rank ?? Number.MAX_SAFE_INTEGER);
}

function sectionItem({ mark, name, rank, derived, session, written_at }) {
  return html(
    "li",
    {},
    html(
      "div",
      { class: "row-title" },
      html("a", { href: toView("record", { mark, section: derived ? name : null }), title: name }, name),
      badge(rank ? `match ${rank}` : "for context", rank ? "HIGH" : "outline"),
    ),
    html("span", { class: "quiet" }, listed(derived ? "derived handoff" : `handoff ${session}`, day(written_at))),
  );
}
