// The timeline's picture: a lane for each family, a bar for each segment, and a sign for each milestone.

import { html } from "./dom.js";
import { toMark } from "./place.js";
import { timeScale } from "./scale.js";
import { clock, counted, listed, minute, REASONS, shortDay, shortKey, span } from "./wording.js";

const TICK_SPACING = 9; // percent

export function lanesChart(segments, looseHandoffs) {
  const spans = [
    ...segments.map((segment) => [Date.parse(segment.opened_at), Date.parse(segment.ended_at)]),
    ...looseHandoffs.map(({ at }) => [Date.parse(at), Date.parse(at)]),
  ];
  const scale = timeScale(spans);
  const at = (time) => scale(Date.parse(time));
  const ticks = ticksOf(
    spans.map(([start]) => start).sort((a, b) => a - b),
    scale,
  );
  const lane = ({ title, detail, href }, contents) =>
    html(
      "div",
      { class: "lane", role: "group", "aria-label": title },
      html("div", { class: "lane-name" }, html("a", { title, href }, title), html("small", { title: detail }, detail)),
      html(
        "div",
        { class: "track" },
        ticks.map(({ left }) => html("i", { class: "rule", style: { left } })),
        contents,
      ),
    );
  const familyLane = (own) =>
    lane(
      familyName(own),
      own.map((segment) => segmentSigns(segment, at)),
    );
  const loose = handoffSigns(looseHandoffs.toReversed(), at);
  return html(
    "figure",
    { class: "card lanes" },
    html("div", { class: "lane axis", "aria-hidden": "true" }, html("div", {}), axis(ticks)),
    [...Map.groupBy(segments, ({ family }) => family).values()].map((own) => familyLane(own.toReversed())),
    loose.length > 0 && lane({ title: "Handoffs", detail: "saved outside any segment" }, loose),
    legend(segments),
  );
}

function familyName(segments) {
  const { host, branch } = segments.flatMap(({ sessions }) => sessions).at(-1) ?? {};
  const family = shortKey(segments[0].family);
  const title = segments.find((segment) => segment.title)?.title;
  return {
    title: title ?? family,
    detail: listed(host, branch, title && !host && family),
    href: toMark(segments[0].mark),
  };
}

function segmentSigns(segment, at) {
  const { reason, opened_at: start, ended_at: end } = segment;
  const turns = counted(segment.turns, "turn");
  const label = listed(REASONS[reason].meaning, turns, span(start, end), segment.title);
  const style = { left: `${at(start)}%`, width: `${at(end) - at(start)}%` };
  const sessionSign = (session) =>
    html("i", {
      class: "sign session",
      style: { left: `${at(session.at)}%` },
      title: listed(`Runtime session ${shortKey(session.id)}`, minute(session.at)),
    });
  return [
    html(
      "a",
      { class: `bar ${reason}`, href: toMark(segment.mark), style, title: label, "aria-label": label },
      html("span", {}, segment.title || `${REASONS[reason].name} · ${turns}`),
    ),
    segment.sessions.map(sessionSign),
    segment.compactions.map((compaction) => milestone("compaction", "Compaction", compaction, at)),
    handoffSigns(segment.handoffs, at),
  ];
}

// Handoffs that state only a date fall on one spot. The sign there opens the last, and says how many there are.
function handoffSigns(handoffs, at) {
  return [...Map.groupBy(handoffs, (handoff) => handoff.at)].map(([time, together]) => [
    milestone("handoff", `Handoff ${together.at(-1).title}`, together.at(-1), at),
    together.length > 1 && html("small", { class: "count", style: { left: `${at(time)}%` } }, together.length),
  ]);
}

function milestone(kind, name, { mark, at: time }, at) {
  const label = listed(name, minute(time));
  const style = { left: `${at(time)}%` };
  return html("a", { class: `sign ${kind}`, href: toMark(mark), style, title: label, "aria-label": label });
}

// A tick stands where something starts. It names the day if that has changed since the tick before, else the time.
function ticksOf(starts, at) {
  const ticks = [];
  for (const time of starts) {
    const previous = ticks.at(-1);
    if (at(time) > 100 - TICK_SPACING / 2 || (previous && at(time) - at(previous.time) < TICK_SPACING)) continue;
    const isNewDay = !previous || shortDay(previous.time) !== shortDay(time);
    ticks.push({ time, left: `${at(time)}%`, isNewDay });
  }
  return ticks;
}

function axis(ticks) {
  const label = ({ time, left, isNewDay }) =>
    html(isNewDay ? "b" : "span", { class: "tick", style: { left } }, isNewDay ? shortDay(time) : clock(time));
  return html("div", { class: "track" }, ticks.map(label));
}

function legend(segments) {
  const entry = (sign, text, title) => html("span", { title }, html("i", { class: sign }), text);
  const reasons = Object.entries(REASONS).filter(([reason]) => segments.some((segment) => segment.reason === reason));
  return html(
    "figcaption",
    { class: "legend" },
    reasons.map(([reason, { name, meaning }]) => entry(`swatch ${reason}`, name, meaning)),
    entry("sign session", "runtime session"),
    entry("sign compaction", "compaction"),
    entry("sign handoff", "handoff"),
    html("span", { class: "aside" }, "Pauses are drawn short."),
  );
}
