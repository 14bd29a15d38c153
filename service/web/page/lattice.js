// The lattice as a picture. Turns run left to right, each in the row of its best overlay, sized by importance.

import { html, svg } from "./dom.js";
import { toMark } from "./place.js";
import { counted, listed } from "./wording.js";

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [1100, 112, 24, 34, 32];
const WIDEST_STEP = 80;
const PENDING = "not analysed";
const EDGES = { temporal: "next turn", semantic_similarity: "similar meaning", conversation_reference: "refers back" };
const HINT = "Point at a turn, or walk along them with the arrow keys. Choose one to go to its text.";

export function latticePicture(turns, { overlays, nodes, edges }) {
  if (nodes.length === 0) {
    const remedy = ["The lattice appears once the embedder has analysed them; ", html("code", {}, "continuity status")];
    return html("p", { class: "card quiet unanalysed" }, "These turns are not analysed yet. ", remedy, " tells more.");
  }
  const rows = nodes.length < turns.length ? [...overlays, PENDING] : overlays;
  const rowY = (name) => TOP + ROW * (rows.indexOf(name) + 0.5);
  const points = placed(turns, nodes, rowY);
  const height = TOP + ROW * rows.length + 6;
  const caption = html("p", { class: "caption", "aria-live": "polite" }, HINT);
  const lines = edges.map((edge) => ({ edge, line: edgeLine(edge, points) }));
  const point = (at) => {
    caption.replaceChildren(at ? html("span", {}, description(at)) : HINT);
    for (const { edge, line } of lines) line.classList.toggle("lit", [edge.source, edge.target].includes(at?.turn.mark));
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": "Lattice", onmouseleave: () => point(null) },
    rows.map((name) => rowBand(name, rowY(name))),
    [...points.values()].map(({ node, x }) => node?.is_paradigm_shift && shiftRule(x, height)),
    lines.map(({ line }) => line),
    svg("g", { onkeydown: walk }, [...points.values()].map((at, index) => nodeLink(at, index, rowY, point))),
  );
  return html("figure", { class: "card lattice" }, html("div", { class: "scroller" }, picture), caption, legend(nodes, edges));
}

function placed(turns, nodes, rowY) {
  const step = Math.min((WIDTH - LEFT - RIGHT) / turns.length, WIDEST_STEP);
  return new Map(
    turns.map((turn, index) => {
      const node = nodes.find(({ mark }) => mark === turn.mark);
      const radius = node ? 2.2 + 0.95 * Math.min(Math.max(node.importance, 1), 10) : 3;
      return [turn.mark, { turn, node, radius, x: LEFT + step * (index + 0.5), y: rowY(node?.overlays[0] ?? PENDING) }];
    }),
  );
}

function rowBand(name, y) {
  return svg(
    "g",
    { class: "overlay", "data-overlay": name },
    svg("rect", { x: LEFT - 6, y: y - ROW / 2 + 1, width: WIDTH - LEFT, height: ROW - 2, rx: 5 }),
    svg("text", { x: LEFT - 16, y: y + 4 }, name),
  );
}

function shiftRule(x, height) {
  return svg("path", { class: "shift-rule", d: `M${x} 20 V${height - 6} M${x} 20 l-5 -9 h10 z` });
}

// An edge to a turn on an earlier page leaves by the left side.
function edgeLine({ source, target, type }, points) {
  const [earlier, later] = [source, target]
    .map((mark) => points.get(mark))
    .sort((a, b) => (a?.x ?? 0) - (b?.x ?? 0));
  const start = earlier ?? { x: LEFT - 6, y: later.y };
  const bend = Math.min(14 + (later.x - start.x) / 6, 44);
  const bow = { temporal: 0, semantic_similarity: bend, conversation_reference: -bend }[type];
  const control = `${(start.x + later.x) / 2} ${(start.y + later.y) / 2 + bow}`;
  return svg("path", { class: `edge ${type}`, d: `M${start.x} ${start.y} Q${control} ${later.x} ${later.y}` });
}

function nodeLink(at, index, rowY, point) {
  const { turn, node, x, y, radius } = at;
  const also = (name) => svg("circle", { class: "also", "data-overlay": name, cx: x, cy: rowY(name), r: 2.6 });
  return svg(
    "a",
    {
      class: `node ${turn.role}`,
      "data-overlay": node?.overlays[0],
      href: toMark(turn.mark),
      tabindex: index === 0 ? 0 : -1,
      "aria-label": description(at),
      onmouseenter: () => point(at),
      onfocus: () => point(at),
    },
    node?.overlays.slice(1).map(also),
    svg("circle", { class: "reach", cx: x, cy: y, r: Math.max(radius + 3, 9) }),
    svg("circle", { class: "dot", cx: x, cy: y, r: radius }),
  );
}

function description({ turn, node }) {
  const gist = (turn.content.trim() || turn.tools.map(({ name }) => name).join(", ")).slice(0, 160);
  const scores = node
    ? [`importance ${node.importance}`, node.is_paradigm_shift && "paradigm shift", node.overlays.join(", ")]
    : PENDING;
  return listed(turn.mark, scores, `${turn.author}: ${gist}`);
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
  const entry = (text, ...shapes) => html("span", {}, svg("svg", { viewBox: "0 0 24 14", "aria-hidden": "true" }, shapes), text);
  const dot = (role, cx, r) => svg("g", { class: `key ${role}` }, svg("circle", { class: "dot", cx, cy: 7, r }));
  const shifts = nodes.filter((node) => node.is_paradigm_shift).length;
  const edgeEntry = ([type, name]) =>
    entry(`${name} (${edges.filter((edge) => edge.type === type).length})`, svg("path", { class: `key-${type}`, d: "M1 7 H23" }));
  return html(
    "figcaption",
    { class: "legend" },
    entry("importance", dot("user", 4, 2.5), dot("user", 16, 6)),
    entry("person", dot("user", 16, 5)),
    entry("agent", dot("assistant", 16, 5)),
    entry("further overlay", svg("circle", { class: "also", cx: 18, cy: 7, r: 2.6 })),
    entry(counted(shifts, "paradigm shift"), svg("path", { class: "shift-key", d: "M16 12 l-5 -9 h10 z" })),
    Object.entries(EDGES).map(edgeEntry),
  );
}
