// Why a file is as it is: each change, with the request and the reason behind it.

import { post } from "./api.js";
import { html } from "./dom.js";
import { addressForm, badge, field, fileLink, heading, markLink, notice } from "./widgets.js";
import { counted, listed, minute } from "./wording.js";

const BUDGET = 20_000;

export async function whyView({ project, label, as_of, path = "" }) {
  const input = html("input", { id: "path", name: "path", value: path, "data-wanted": !path });
  const form = addressForm(field("A file's name or path", input), html("button", { id: "explain" }, "Explain"));
  if (!path.trim()) return [heading("Files", `Why a file in ${label} is as it is.`), form];
  const why = await post("/v1/why", { path, project, as_of, budget: BUDGET });
  const rows = (items) => html("ol", { class: "card rows changes" }, items);
  if (why.candidates.length > 0) {
    return [
      heading(path, "Several files end so."),
      form,
      rows(why.candidates.map((each) => html("li", {}, fileLink(each)))),
    ];
  }
  if (why.changes.length === 0)
    return [heading(path), form, notice("No change is on record", "No agent was seen to edit this file.")];
  const left = why.left_out > 0 && `${why.left_out} older left out`;
  return [
    heading(why.path, listed(`${counted(why.changes.length, "change")}, the newest first`, left)),
    form,
    rows(why.changes.map(changeRow)),
  ];
}

function changeRow({ time, marks, host, branch, by_subagent, request, reason, outcome, outcome_mark, replaced }) {
  const quote = ({ speaker, act, text, mark }) =>
    html(
      "blockquote",
      { dir: "auto" },
      html("b", {}, `${speaker} ${act}: `),
      text || "(superseded)",
      " ",
      markLink(mark),
    );
  return html(
    "li",
    {},
    html(
      "div",
      { class: "row-title" },
      markLink(marks.at(-1), listed(minute(time), host, branch)),
      by_subagent && badge("subagent", "outline"),
      replaced && badge("superseded", "failed"),
    ),
    [...request, ...reason].toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time)).map(quote),
    outcome && html("p", { class: "quiet" }, outcome, " ", outcome_mark && markLink(outcome_mark)),
  );
}
