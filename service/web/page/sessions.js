// Recent sessions, of one project or of all: what each was about, how it ended, and how to get back there.

import { get } from "./api.js";
import { html } from "./dom.js";
import { changed, toView } from "./place.js";
import { badge, heading, notice, tell } from "./widgets.js";
import { counted, listed, minute } from "./wording.js";

const AT_FIRST = 20;

export async function sessionsView({ project, label, labels, as_of, limit }) {
  const wanted = Number(limit) || AT_FIRST;
  const { sessions, older } = await get("/view/sessions", { project, as_of, limit: wanted });
  const top = heading("Recent sessions", project ? `In ${label}.` : "In all projects.");
  if (sessions.length === 0) return [top, notice("No sessions", "Saved handoffs are on the timeline and in search.")];
  const more = html("a", { id: "more", class: "button", href: changed({ limit: wanted + AT_FIRST }) }, "Show older");
  return [
    top,
    html(
      "ol",
      { class: "card rows sessions" },
      sessions.map((session) => sessionRow(session, labels.get(session.project))),
    ),
    older > 0 && html("nav", { class: "pager", "aria-label": "Pages" }, more),
  ];
}

function sessionRow(session, label) {
  const { session_id, mark, project, title, outcome, threads, resume_command, last_turn_at, host, branch, turns } =
    session;
  const entry = (name, content) => [html("dt", {}, name), html("dd", { dir: "auto" }, content)];
  const open = html(
    "ul",
    {},
    threads.map((thread) => html("li", {}, thread)),
  );
  return html(
    "li",
    {},
    html(
      "div",
      { class: "row-title" },
      html(
        "a",
        { id: `session-${session_id}`, href: toView("segment", { project, mark }), title },
        title || "Untitled",
      ),
      threads.length > 0 && badge(`${threads.length} open`, "saved"),
    ),
    html(
      "p",
      { class: "quiet" },
      html("a", { href: toView("timeline", { project }) }, label),
      ` · ${listed(minute(last_turn_at), host, branch, counted(turns, "turn"))}`,
    ),
    html(
      "dl",
      {},
      outcome !== "" && entry("Outcome", outcome),
      threads.length > 0 && entry("Open", open),
      resume_command && entry("Resume", copyable(resume_command)),
    ),
  );
}

// A browser offers the clipboard only on localhost and over HTTPS.
function copyable(command) {
  const code = html("code", {}, command);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      target.textContent = "Copied";
    } catch {
      tell("This browser does not let the page copy. The command is selected, so copy it with the keyboard.");
    }
  };
  return html("div", { class: "command" }, code, html("button", { onclick: copy }, "Copy"));
}
