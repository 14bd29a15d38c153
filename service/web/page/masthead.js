// The project picker, the links to the views, and the note that the log has grown.

import { get } from "./api.js";
import { html } from "./dom.js";
import { changed, currentPlace, go, toMark, toView } from "./place.js";
import { tell } from "./widgets.js";

const TABS = {
  sessions: "Sessions",
  timeline: "Timeline",
  search: "Search",
  why: "Files",
  rules: "Rules",
  restore: "Restore",
  injections: "Injections",
};
const ARRIVALS = { turn_recorded: "turn", handoff_saved: "handoff" };
const LOOK_FOR_NEWS_MS = 3000;

const [picker, tabs, news] = ["project", "views", "news"].map((id) => document.getElementById(id));
let shownPosition = null;

export function showMasthead({ projects, project, position }, view) {
  const isShared = (label) => projects.filter((each) => each.label === label).length > 1;
  const option = ({ key, label }) => html("option", { value: key }, isShared(label) ? key : label);
  picker.replaceChildren(option({ key: "", label: "All projects" }), ...projects.map(option));
  picker.value = project ?? "";
  picker.hidden = projects.length === 0;

  const tab = ([name, text]) =>
    html("a", { id: `to-${name}`, href: toView(name), "aria-current": name === view && "page" }, text);
  tabs.replaceChildren(...Object.entries(TABS).map(tab));
  shownPosition = position;
  news.hidden = true;
}

picker.addEventListener("change", () => {
  const { view, query, message } = currentPlace();
  const next = picker.value === "" ? "sessions" : view in TABS ? view : "timeline";
  go(toView(next, { project: picker.value, query, message }));
});

// The view is not redrawn unasked, since someone may be reading it.
news.addEventListener("click", async () => {
  const after = shownPosition;
  go(changed({}));
  const asked = Object.keys(ARRIVALS).map((type) => get("/v1/feed", { after, types: type, limit: 1 }));
  const [first] = (await Promise.all(asked).catch(() => [])).flat().sort((a, b) => a.position - b.position);
  if (!first) return tell("No turn or handoff has come. The new events are of other kinds, such as analyses.");
  const { projects, project } = await get("/view/overview", { project: first.project });
  const label = projects.find(({ key }) => key === project)?.label ?? project;
  const href = toMark(first.mark, { project, as_of: null });
  tell([`A new ${ARRIVALS[first.type]} has come in ${label}. `, html("a", { href }, "Go to it")]);
});
setInterval(async () => {
  if (document.hidden || shownPosition === null) return;
  const position = await get("/view/position").catch(() => shownPosition);
  news.hidden = position <= shownPosition;
}, LOOK_FOR_NEWS_MS);
