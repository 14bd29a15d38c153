// The project picker, the links to the views, and the note that the log has grown.

import { get } from "./api.js";
import { html } from "./dom.js";
import { changed, currentPlace, go, toView } from "./place.js";

const TABS = { timeline: "Timeline", search: "Search", restore: "Restore", injections: "Injections" };
const LOOK_FOR_NEWS_MS = 3000;

const [picker, tabs, news] = ["project", "views", "news"].map((id) => document.getElementById(id));
let shownPosition = null;

export function showMasthead({ projects, project, position }, view) {
  const isShared = (label) => projects.filter((each) => each.label === label).length > 1;
  const option = ({ key, label }) => html("option", { value: key }, isShared(label) ? key : label);
  picker.replaceChildren(...projects.map(option));
  picker.value = project;
  picker.hidden = projects.length === 0;

  const tab = ([name, text]) =>
    html("a", { id: `to-${name}`, href: toView(name), "aria-current": name === view && "page" }, text);
  tabs.replaceChildren(...Object.entries(TABS).map(tab));
  shownPosition = position;
  news.hidden = true;
}

picker.addEventListener("change", () => {
  const { view, query, message } = currentPlace();
  go(toView(view in TABS ? view : "timeline", { project: picker.value, query, message }));
});

// The view is not redrawn unasked, since someone may be reading it.
news.addEventListener("click", () => go(changed({})));
setInterval(async () => {
  if (document.hidden || shownPosition === null) return;
  const position = await get("/view/position").catch(() => shownPosition);
  news.hidden = position <= shownPosition;
}, LOOK_FOR_NEWS_MS);
