// The address holds all of the page's state, so every view can be bookmarked, reloaded and gone back to.

import { given } from "./api.js";

export function currentPlace() {
  const place = Object.fromEntries(new URLSearchParams(location.search));
  if (/^\d{1,11}$/.test(place.as_of ?? "")) place.as_of = Number(place.as_of); // a position, not a time
  return { view: place.project ? "timeline" : "sessions", ...place };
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
export function toMark(mark, fields = {}) {
  return toView(/^[st]/.test(mark) ? "segment" : "record", { mark, ...fields });
}

// The entry that is left keeps how far it was read. A link that is `chosen` leads to its target even a second time.
export function go(target, { replace = false, chosen = null } = {}) {
  const stays = replace || target === location.pathname + location.search;
  history.replaceState({ left: { top: scrollY, focus: (chosen ?? document.activeElement).id } }, "");
  history[stays ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new PopStateEvent("popstate", { state: { isChosen: chosen !== null } }));
}

export function followLinksInPlace() {
  history.scrollRestoration = "manual"; // a view is drawn only after its answer has come
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/?']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.getAttribute("href"), { chosen: link });
  });
}

function address(place) {
  return `/?${new URLSearchParams(given(place))}`;
}
