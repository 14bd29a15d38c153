// What agents were told, the newest first. Each one is a `restore_served` event in the log.

import { get } from "./api.js";
import { html } from "./dom.js";
import { changed } from "./place.js";
import { badge, heading, markLink, notice } from "./widgets.js";
import { counted, listed, minute, shortKey } from "./wording.js";

const PAGE_SIZE = 50;

export async function injectionsView({ project, label, as_of, through }) {
  const [position, until] = typeof as_of === "number" ? [as_of, null] : [Infinity, as_of];
  const last = Math.min(position, through ?? Infinity);
  const fields = { type: "restore_served", project, until, as_of: isFinite(last) ? last : null, limit: PAGE_SIZE + 1 };
  const entries = (await get("/v1/log", fields)).reverse();
  const top = heading("Injections", `What agents working on ${label} were told, and why.`);
  if (entries.length === 0) {
    return [
      top,
      notice("No injections yet", "The hooks and the MCP tools record one whenever they give an agent context."),
    ];
  }
  const older = entries[PAGE_SIZE];
  const link = (id, text, href) => html("a", { id, class: "button", href }, text);
  return [
    top,
    html("ol", { class: "card rows" }, entries.slice(0, PAGE_SIZE).map(injectionRow)),
    (older || through) &&
      html(
        "nav",
        { class: "pager", "aria-label": "Pages" },
        link("newest", "Newest", through && changed({ through: null })),
        link("older", "Older", older && changed({ through: older.position })),
      ),
  ];
}

function injectionRow({ mark, occurred_at, session_id, facts }) {
  const { occasion, basis, tokens, shown, confidence } = facts;
  const session = session_id && `session ${shortKey(session_id)}`;
  return html(
    "li",
    {},
    html(
      "div",
      { class: "row-title" },
      markLink(mark, listed(minute(occurred_at), occasion)),
      confidence && badge(`confidence ${confidence}`, confidence),
    ),
    html(
      "p",
      { class: "quiet" },
      listed(`Chosen by ${basis}`, counted(shown.length, "part"), counted(tokens, "token"), session),
    ),
  );
}
