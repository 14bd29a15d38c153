// The lattice as a picture. Turns run along a spine, sized by importance. References arch above it and
// similarities below, and beneath both a row for each overlay shows how strongly each turn belongs to it.

import { html, svg } from "./dom.js";
import { toMark } from "./place.js";
import { counted, listed, scoresOf } from "./wording.js";

const [WIDTH, LEFT, RIGHT, WIDEST_STEP] = [1100, 112, 10, 110];
const [SPINE, ROWS_TOP, ROW] = [100, 174, 19];
const EDGES = {
  temporal: { name: "next turn", rise: 0 },
  conversation_reference: { name: "refers back", rise: 76 },
  semantic_similarity: { name: "similar meaning", rise: -64 },
};
const HINT =
  "Point at a turn, or walk along them with the arrow keys. Choose one to go to its text; Escape leads back.";

export function latticePicture(turns, { overlays, nodes, edges }, wantedMark) {
  if (nodes.length === 0) return awaitingAnalysis();
  const step = Math.min((WIDTH - LEFT - RIGHT) / turns.length, WIDEST_STEP);
  const places = new Map(turns.map(({ mark }, index) => [mark, LEFT + step * (index + 0.5)]));
  const layout = { overlays, step, height: ROWS_TOP + ROW * overlays.length + 4 };
  const caption = html("p", { class: "caption" }, HINT);
  const lines = edges.map((edge) => edgeLine(edge, places));

  const pointAt = (mark, text) => {
    caption.replaceChildren(mark ? html("span", {}, text) : HINT);
    edges.forEach(({ source, target }, index) => lines[index].classList.toggle("lit", [source, target].includes(mark)));
  };
  const entry = places.has(wantedMark) ? wantedMark : turns[0].mark;
  const column = (turn) => {
    const node = nodes.find(({ mark }) => mark === turn.mark);
    const text = description(turn, node);
    const point = () => pointAt(turn.mark, text);
    const link = {
      id: `node-${turn.mark}`,
      href: toMark(turn.mark),
      tabindex: turn.mark === entry ? 0 : -1,
      "aria-label": text,
    };
    const shapes = nodeShapes(node, places.get(turn.mark), layout);
    return svg("a", { class: `node ${turn.role}`, ...link, onmouseenter: point, onfocus: point }, shapes);
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${layout.height}`, role: "group", "aria-label": "Lattice" },
    overlays.map(overlayRow),
    svg("text", { x: LEFT - 12, y: SPINE + 4 }, "turns"),
    lines,
    svg("g", { onkeydown: walk, onmouseleave: () => pointAt(), onfocusout: () => pointAt() }, turns.map(column)),
  );
  const scroller = html("div", { class: "scroller" }, picture);
  return html("figure", { class: "card lattice" }, scroller, caption, legend(nodes, edges));
}

// To that turn's place in it, else to where it was left.
export function goToLattice(mark) {
  const fold = document.getElementById("lattice");
  if (!fold) return;
  fold.open = true;
  const entry = fold.querySelector(".node[tabindex='0']");
  const node = document.getElementById(`node-${mark}`) ?? entry;
  if (node) [entry.tabIndex, node.tabIndex] = [-1, 0];
  (node ?? fold.firstElementChild).focus({ preventScroll: true });
  fold.scrollIntoView({ block: "center" });
}

function awaitingAnalysis() {
  const remedy = [html("code", {}, "continuity doctor"), " tells why, if that lasts."];
  return html(
    "p",
    { class: "card quiet unanalysed" },
    "These turns await analysis, which draws their lattice. ",
    remedy,
  );
}

function overlayRow(name, row) {
  const top = ROWS_TOP + ROW * row;
  return svg(
    "g",
    { class: "overlay", "data-overlay": name },
    svg("rect", { x: LEFT - 2, y: top + 1, width: WIDTH - LEFT, height: ROW - 2, rx: 4 }),
    svg("text", { x: LEFT - 12, y: top + ROW / 2 + 4 }, name),
  );
}

// An edge to a turn on another page is half an arch, which leaves by the left side.
function edgeLine({ source, target, type }, places) {
  const [start, end] = [source, target].map((mark) => places.get(mark) ?? LEFT).sort((a, b) => a - b);
  const isHalf = source === null || target === null;
  const peak = SPINE - EDGES[type].rise * Math.min(0.15 + Math.sqrt((end - start) / WIDTH), 1);
  const handle = SPINE + (4 / 3) * (peak - SPINE); // a cubic curve rises three quarters of the way to its handles
  const inset = (end - start) / 7;
  const d = isHalf
    ? `M${start} ${peak} Q${end - inset} ${peak} ${end} ${SPINE}`
    : `M${start} ${SPINE} C${start + inset} ${handle} ${end - inset} ${handle} ${end} ${SPINE}`;
  return svg("path", { class: `edge ${type}`, d });
}

function nodeShapes(node, x, { overlays, step, height }) {
  const reach = svg("rect", { class: "reach", x: x - step / 2, y: 2, width: step, height: height - 3, rx: 5 });
  if (!node) return [reach, svg("circle", { class: "dot pending", cx: x, cy: SPINE, r: 2.5 })];
  const radius = 1.8 + Math.min(step / 20, 1.25) * Math.min(Math.max(node.importance, 1), 10);
  const width = Math.min(step - 4, 26);
  const joined = Object.entries(node.overlays);
  const membership = ([name, score]) => {
    const box = { x: x - width / 2, y: ROWS_TOP + ROW * overlays.indexOf(name) + 4, width, height: ROW - 8, rx: 3 };
    return svg("rect", { class: "member", "data-overlay": name, opacity: Math.min(0.15 + score / 8, 1), ...box });
  };
  return [
    reach,
    node.is_paradigm_shift && svg("path", { class: "shift-rule", d: `M${x} 17 V${ROWS_TOP} M${x} 17 l-5 -9 h10 z` }),
    joined.map(membership),
    svg("circle", { class: "dot", "data-overlay": joined[0]?.[0], cx: x, cy: SPINE, r: radius }),
  ];
}

function description(turn, node) {
  const gist = (turn.content.trim() || turn.tools.map(({ name }) => name).join(", ")).slice(0, 160);
  const scores = node && [scoresOf(node), node.is_paradigm_shift && "paradigm shift"];
  const wait = (!node || node.is_pending) && "awaits analysis";
  return listed(turn.mark, scores, wait, `${turn.author}: ${gist}`);
}

// The picture is one stop for the Tab key, and the arrow keys move within it.
function walk(event) {
  const { target, currentTarget: all } = event;
  const next = {
    ArrowLeft: target.previousElementSibling,
    ArrowRight: target.nextElementSibling,
    Home: all.firstElementChild,
    End: all.lastElementChild,
  }[event.key];
  if (!next || event.altKey) return;
  event.preventDefault();
  target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function legend(nodes, edges) {
  const entry = (text, ...shapes) =>
    html("span", {}, svg("svg", { viewBox: "0 0 24 14", "aria-hidden": "true" }, shapes), text);
  const dot = (role, cx, r) => svg("g", { class: `key ${role}` }, svg("circle", { class: "dot", cx, cy: 7, r }));
  const shifts = nodes.filter((node) => node.is_paradigm_shift).length;
  const edgeEntry = ([type, { name }]) => {
    const count = edges.filter((edge) => edge.type === type).length;
    return entry(`${name} (${count})`, svg("path", { class: `key-${type}`, d: "M1 7 H23" }));
  };
  return html(
    "figcaption",
    { class: "legend" },
    entry("importance", dot("user", 4, 2.5), dot("user", 16, 6)),
    entry("person", dot("user", 16, 5)),
    entry("agent", dot("assistant", 16, 5)),
    entry(counted(shifts, "paradigm shift"), svg("path", { class: "shift-key", d: "M16 12 l-5 -9 h10 z" })),
    Object.entries(EDGES).map(edgeEntry),
  );
}
