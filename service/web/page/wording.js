// Times, counts and the log's terms, as a person reads them.

const DAY = { day: "numeric", month: "short", year: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const WALL = { year: "numeric", month: "2-digit", day: "2-digit", ...CLOCK, second: "2-digit" };

let zone = "UTC";

// The server's, so that the page agrees with the texts that agents get, and a handoff keeps its date.
export function setZone(name) {
  zone = name;
}

function format(options, locale) {
  const formatters = {};
  return (time) =>
    (formatters[zone] ??= new Intl.DateTimeFormat(locale, { ...options, timeZone: zone })).format(new Date(time));
}

export const day = format(DAY);
export const shortDay = format({ ...DAY, year: undefined });
export const clock = format(CLOCK);
export const minute = format({ ...DAY, ...CLOCK });
const swedish = format(WALL, "sv-SE"); // which writes dates as ISO 8601 does

export function wallClock(time) {
  return swedish(time).replace(" ", "T");
}

// Of milliseconds or an ISO time. One with no offset is in the page's zone.
export function instantOf(text) {
  if (!/^\d{4}-\d\d-\d\d(T[\d:]+)?$/.test(text)) return new Date(Number(text) || text);
  const wall = Date.parse(text.includes("T") ? `${text}Z` : text);
  const offsetAt = (time) => (time > 0 ? Date.parse(`${wallClock(time)}Z`) - time : 0);
  return new Date(wall - offsetAt(wall - offsetAt(wall)));
}

export function span(start, end) {
  if (minute(start) === minute(end)) return minute(start);
  return `${minute(start)} – ${day(start) === day(end) ? clock(end) : minute(end)}`;
}

export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function listed(...parts) {
  return parts.flat().filter(Boolean).join(" · ");
}

export function scoresOf({ importance, overlays }) {
  const telling = Object.entries(overlays).filter(([, score]) => score >= 1);
  return listed(
    `importance ${importance}`,
    telling.map(([name, score]) => `${name} ${Math.round(score)}`),
  );
}

// Hosts' ids are UUIDs, of which the start is enough to tell them apart.
export function shortKey(key) {
  return key.replace(/([0-9a-f]{8})-[0-9a-f]{4}-[0-9a-f-]{22}/, "$1");
}

export const REASONS = {
  initial: { name: "start", meaning: "The first segment of its family" },
  idle: { name: "idle", meaning: "Split after a long pause" },
  daily: { name: "daily", meaning: "Split at the daily rollover" },
  reset: { name: "reset", meaning: "Split by a deliberate reset" },
  fork: { name: "fork", meaning: "Forked from another family's turn" },
  backfill: { name: "backfill", meaning: "Older history that arrived later" },
};
