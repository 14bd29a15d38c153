// The as-of control. The slider stops where something happened, and its last stop is the present.

import { changed, go } from "./place.js";
import { instantOf, minute, wallClock } from "./wording.js";

const SETTLE_MS = 120;

const [bar, slider, exact, now] = ["moment", "slider", "exact", "now"].map((id) => document.getElementById(id));
let stops = [];
let settling = null;

export function showMoment(projectStops, asOf, zone) {
  document.getElementById("zone").textContent = zone;
  stops = projectStops;
  bar.hidden = stops.length === 0;
  slider.max = stops.length;
  if (settling !== null) return; // the person has moved on since this moment was asked for
  const time = typeof asOf === "string" ? instantOf(asOf) : NaN;
  slider.value = isNaN(time) ? stops.length : stops.findLastIndex((stop) => new Date(stop) <= time);
  describe(asOf, time);
}

function describe(asOf, time) {
  const position = typeof asOf === "number" && `position ${asOf.toLocaleString()}`;
  bar.classList.toggle("past", asOf !== undefined);
  bar.querySelector("label").textContent = `As of ${position || (asOf === undefined ? "now" : "")}`;
  slider.setAttribute("aria-valuetext", position || (isNaN(time) ? "now" : minute(time)));
  if (document.activeElement !== exact) exact.value = position ? "" : wallClock(isNaN(time) ? new Date() : time);
  now.disabled = asOf === undefined;
}

function moveTo(asOf) {
  clearTimeout(settling);
  describe(asOf, new Date(asOf));
  settling = setTimeout(() => {
    settling = null;
    go(changed({ as_of: asOf }), { replace: true });
  }, SETTLE_MS);
}

slider.addEventListener("input", () => moveTo(stops[slider.valueAsNumber]));
exact.addEventListener("change", () => {
  const time = instantOf(exact.value);
  if (time > 0) moveTo(time.toISOString()); // a year that is still being typed is no time yet
});
now.addEventListener("click", () => {
  slider.focus();
  moveTo(undefined);
});
