// A project's history: the picture of its lanes, and the same in words.

import { get } from "./api.js";
import { html } from "./dom.js";
import { lanesChart } from "./lanes.js";
import { badge, heading, markLink, notice, pager, reasonBadge } from "./widgets.js";
import { clock, counted, day, listed, minute, REASONS, shortKey, span } from "./wording.js";

const PAGE_NAMES = ["Newest", "Newer", "Older", "Oldest"];

export async function timelineView({ project, label, as_of, offset }) {
  const page = await get("/view/timeline", { project, as_of, offset });
  if (page.total === 0) {
    return [heading(label), notice("Nothing had happened here yet", "Move the slider forward to see its history.")];
  }
  const entries = [
    ...page.segments.map((segment) => [segment.opened_at, segmentRow(segment)]),
    ...page.handoffs.map((handoff) => [handoff.at, handoffRow(handoff)]),
  ].sort(([a], [b]) => Date.parse(b) - Date.parse(a));
  return [
    heading(label, summary(page, entries.at(-1)[0])),
    pager("above", page, page.total, PAGE_NAMES),
    lanesChart(page.segments, page.handoffs),
    html(
      "ol",
      { class: "card rows" },
      entries.map(([, row]) => row),
    ),
    pager("below", page, page.total, PAGE_NAMES),
  ];
}

function summary({ segments, handoffs, total, page_size }, since) {
  const sum = (count) => segments.reduce((all, segment) => all + count(segment), 0);
  const counts = {
    segment: segments.length,
    turn: sum(({ turns }) => turns),
    handoff: handoffs.length + sum((segment) => segment.handoffs.length),
  };
  const present = Object.entries(counts).map(([noun, count]) => count > 0 && counted(count, noun));
  return `${total > page_size ? "On this page: " : ""}${listed(present, `from ${day(since)}`)}`;
}

function segmentRow(segment) {
  return html(
    "li",
    {},
    html(
      "div",
      { class: "row-title" },
      reasonBadge(segment.reason),
      markLink(segment.mark, segment.title || (segment.turns > 0 ? "No prompt from a person" : "No turns")),
      segment.active && badge("active", "outline", "The family's next turn goes here, unless a split falls due"),
    ),
    html("p", { class: "quiet" }, segmentFacts(segment)),
    milestones(segment),
  );
}

export function segmentFacts({ reason, opened_at, ended_at, turns, family }) {
  return listed(
    span(opened_at, ended_at),
    counted(turns, "turn"),
    REASONS[reason].meaning,
    `family ${shortKey(family)}`,
  );
}

export function milestones({ sessions, compactions, handoffs }) {
  const item = (kind, content) => html("li", {}, html("i", { class: `sign ${kind}` }), content);
  return html(
    "ul",
    { class: "milestones" },
    sessions.map(({ id, host, branch }) =>
      item("session", html("span", { title: id }, listed(shortKey(id), host, branch))),
    ),
    compactions.map(({ mark, at }) => item("compaction", markLink(mark, `Compaction at ${clock(at)}`))),
    handoffs.map(({ mark, title }) => item("handoff", markLink(mark, title))),
  );
}

function handoffRow({ mark, title, at }) {
  return html(
    "li",
    {},
    html("div", { class: "row-title" }, badge("handoff", "saved"), markLink(mark, title)),
    html("p", { class: "quiet" }, clock(at) === "00:00" ? day(at) : minute(at)), // it may state only a date
  );
}
