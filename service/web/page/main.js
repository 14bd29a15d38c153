// Draws the view that the address names, whenever the address changes.

import { get, SignedOut, takeTokenFromLink } from "./api.js";
import { html } from "./dom.js";
import { injectionsView } from "./injections.js";
import { showMasthead } from "./masthead.js";
import { changed, currentPlace, followLinksInPlace } from "./place.js";
import { recordView } from "./record.js";
import { restoreView } from "./restore.js";
import { rulesView } from "./rules.js";
import { searchView } from "./search.js";
import { segmentView } from "./segment.js";
import { sessionsView } from "./sessions.js";
import { showMoment } from "./slider.js";
import { timelineView } from "./timeline.js";
import { emptyStoreView, signInView, signInWith } from "./welcome.js";
import { whyView } from "./why.js";
import { heading, tell } from "./widgets.js";
import { setZone } from "./wording.js";

const VIEWS = new Map([
  ["sessions", sessionsView],
  ["timeline", timelineView],
  ["segment", segmentView],
  ["search", searchView],
  ["restore", restoreView],
  ["rules", rulesView],
  ["why", whyView],
  ["injections", injectionsView],
  ["record", recordView],
]);

const main = document.querySelector("main");
let overview = null;
let latestDrawing = 0;
let shownSubject = null; // the address that is shown, less its moment and its length

async function draw(event) {
  const drawing = ++latestDrawing;
  const isLatest = () => drawing === latestDrawing;
  const focused = document.activeElement;
  main.ariaBusy = "true";
  tell(null);
  const content = await contentOf(currentPlace(), isLatest).catch(faultView);
  if (!isLatest()) return;
  const stillFocused = document.activeElement === document.body ? focused : document.activeElement;
  const subject = changed({ as_of: null, limit: null });
  const isNewSubject = subject !== shownSubject;
  shownSubject = subject;
  const drawn = html("div", {}, content);
  if (!isNewSubject) carryOver(drawn);
  main.replaceChildren(drawn);
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1").textContent} · Continuity`;
  settle(stillFocused, isNewSubject, event?.state ?? {});
}

async function contentOf(place, isLatest) {
  const token = takeTokenFromLink();
  if (token !== null) await signInWith(token, "The token in that link");
  const everywhere = place.view === "sessions" && !place.project;
  const isSame = overview !== null && overview.project === (everywhere ? null : place.project);
  const isFresh = isSame && overview.position === (await get("/view/position"));
  const { project: named, mark } = place;
  const found = isFresh ? overview : await get("/view/overview", { project: named, mark, everywhere });
  if (!isLatest()) return null;
  overview = found;
  const { project, projects, stops, zone } = overview;
  history.replaceState(history.state, "", changed({ project }));
  setZone(zone);
  showMasthead(overview, place.view);
  showMoment(stops, place.as_of, zone);
  if (projects.length === 0) return emptyStoreView();
  const labels = new Map(projects.map(({ key, label }) => [key, label]));
  if (!everywhere && !labels.has(project)) throw new Error(`There is no project “${project}”. Pick one above.`);
  if (!VIEWS.has(place.view)) throw new Error(`There is no view “${place.view}”. Pick one above.`);
  return VIEWS.get(place.view)({ ...place, project, label: labels.get(project), labels });
}

function faultView(error) {
  if (error instanceof SignedOut) return signInView();
  return [heading("This cannot be shown"), html("p", { class: "card fault", role: "alert" }, error.message)];
}

// What was typed and not sent, and what was folded away, outlast a move in time.
function carryOver(drawn) {
  for (const old of main.querySelectorAll(":is(input, select, details)[id]")) {
    const successor = drawn.querySelector(`#${old.id}`);
    if (successor) Object.assign(successor, old.matches("details") ? { open: old.open } : { value: old.value });
  }
}

// Redrawing replaces the focused element. Its successor takes the focus, so that the keyboard keeps its place.
function settle(focused, isNewSubject, { left, isChosen }) {
  if (left) {
    scrollTo(0, left.top);
    (document.getElementById(left.focus) ?? main).focus({ preventScroll: true });
    return;
  }
  const wanted = isNewSubject || isChosen ? main.querySelector("[data-wanted]") : null;
  if (isNewSubject) scrollTo(0, 0);
  if (wanted) bringIntoView(wanted.querySelector("mark.first") ?? wanted);
  if (focused.isConnected && focused !== document.body) return;
  (wanted ?? document.getElementById(focused.id))?.focus({ preventScroll: true });
  if (document.activeElement === document.body && focused !== document.body) main.focus({ preventScroll: true });
}

// Something tall is shown from its start.
function bringIntoView(element) {
  element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : "center" });
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("popstate", draw);
followLinksInPlace();
draw();
