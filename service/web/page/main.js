// Draws the view that the address names, whenever the address changes.

import { get, SignedOut, takeTokenFromLink } from "./api.js";
import { html } from "./dom.js";
import { injectionsView } from "./injections.js";
import { showMasthead } from "./masthead.js";
import { changed, currentPlace, followLinksInPlace } from "./place.js";
import { recordView } from "./record.js";
import { restoreView } from "./restore.js";
import { searchView } from "./search.js";
import { segmentView } from "./segment.js";
import { showMoment } from "./slider.js";
import { timelineView } from "./timeline.js";
import { emptyStoreView, signInView } from "./welcome.js";
import { heading } from "./widgets.js";

const VIEWS = new Map([
  ["timeline", timelineView],
  ["segment", segmentView],
  ["search", searchView],
  ["restore", restoreView],
  ["injections", injectionsView],
  ["record", recordView],
]);

const main = document.querySelector("main");
let overview = null;
let latestDrawing = 0;
let shownSubject = null; // the address that is shown, less its moment

async function draw() {
  const drawing = ++latestDrawing;
  const isLatest = () => drawing === latestDrawing;
  const focused = document.activeElement;
  takeTokenFromLink();
  main.ariaBusy = "true";
  const content = await contentOf(currentPlace(), isLatest).catch(faultView);
  if (!isLatest()) return;
  const stillFocused = document.activeElement === document.body ? focused : document.activeElement;
  main.replaceChildren(html("div", {}, content));
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1").textContent} · Continuity`;
  settle(stillFocused);
}

async function contentOf(place, isLatest) {
  const isFresh = overview?.project === place.project && overview?.position === (await get("/view/position"));
  const found = isFresh ? overview : await get("/view/overview", { project: place.project, mark: place.mark });
  if (!isLatest()) return null;
  overview = found;
  const { project, projects, stops } = overview;
  history.replaceState(null, "", changed({ project }));
  showMasthead(overview, place.view);
  showMoment(stops, place.as_of);
  if (projects.length === 0) return emptyStoreView();
  const label = projects.find(({ key }) => key === project)?.label;
  if (label === undefined) throw new Error(`There is no project “${project}”. Pick one above.`);
  if (!VIEWS.has(place.view)) throw new Error(`There is no view “${place.view}”. Pick one above.`);
  return VIEWS.get(place.view)({ ...place, project, label });
}

function faultView(error) {
  if (error instanceof SignedOut) return signInView();
  return [heading("This cannot be shown"), html("p", { class: "card fault", role: "alert" }, error.message)];
}

// Redrawing replaces the focused element. Its successor takes the focus, so that the keyboard keeps its place.
function settle(focused) {
  const subject = changed({ as_of: null });
  const isNewSubject = subject !== shownSubject;
  shownSubject = subject;
  const wanted = isNewSubject ? main.querySelector("[data-wanted]") : null;
  if (isNewSubject) scrollTo(0, 0);
  if (wanted) wanted.scrollIntoView({ block: "center" });
  if (focused.isConnected && focused !== document.body) return;
  (wanted ?? document.getElementById(focused.id))?.focus({ preventScroll: true });
  if (document.activeElement === document.body && focused !== document.body) main.focus({ preventScroll: true });
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("popstate", draw);
followLinksInPlace();
draw();
