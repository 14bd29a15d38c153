// The address holds all of the page's state, so every view can be bookmarked, reloaded and gone back to.

import { given } from "./api.js";

export function currentPlace() {
  const place = Object.fromEntries(new URLSearchParams(location.search));
  if (/^\d{1,11}$/.test(place.as_of ?? "")) place.as_of = Number(place.as_of); // a position, not a time
  return { view: "timeline", ...place };
}

// The same view, with some fields changed.
export function changed(fields) {
  return address({ ...currentPlace(), ...fields });
}

// Another view, of the same project at the same moment.
export function toView(view, fields = {}) {
  const { project, as_of } = currentPlace();
  return address({ view, project, as_of, ...fields });
}

// Segments and turns open in their conversation; handoffs and events open as text.
export function toMark(mark) {
  return toView(/^[st]/.test(mark) ? "segment" : "record", { mark });
}

export function go(target, { replace = false } = {}) {
  const stays = replace || target === location.pathname + location.search;
  history[stays ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function followLinksInPlace() {
  document.addEventListener("click", (event) => {
    const target = event.target.closest("a[href^='/?']")?.getAttribute("href");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(target);
  });
}

function address(place) {
  return `/?${new URLSearchParams(given(place))}`;
}
