// A page of turns, with the compactions, handoffs and changes of runtime session that fell between them.

import { html } from "./dom.js";
import { goToLattice } from "./lattice.js";
import { markdownElements } from "./markdown.js";
import { withMatches } from "./matches.js";
import { toView } from "./place.js";
import { badge, fileLink, markLink } from "./widgets.js";
import { clock, counted, day, scoresOf, shortKey } from "./wording.js";

const FOLDED_CHARACTERS = 1200;
const OPEN_TOOLS = 6;

export function conversationList({ segment, before, turns, lattice }, wantedMark, words) {
  const nodes = new Map(lattice.nodes.map((node) => [node.mark, node]));
  const items = turns.map((turn, index) => [
    dividers(segment, turns[index - 1] ?? before, turn, index === 0),
    turn.mark === wantedMark
      ? withMatches(turnItem(turn, nodes.get(turn.mark), true, words.length > 0), words)
      : turnItem(turn, nodes.get(turn.mark)),
  ]);
  const isLastPage = turns.at(-1)?.number === segment.turns;
  const after = isLastPage && milestonesBetween(segment, Date.parse(turns.at(-1).at), Infinity);
  const onkeydown = ({ key, target }) => key === "Escape" && goToLattice(target.closest(".turn")?.id);
  return html("ol", { class: "turns", "aria-label": "Conversation", onkeydown }, items, after);
}

function dividers(segment, previous, turn, opensPage) {
  if (!previous) return [divider(null, day(turn.at)), milestonesBetween(segment, -Infinity, Date.parse(turn.at))];
  const isNewSession = previous.session !== turn.session && !previous.by_subagent && !turn.by_subagent;
  return [
    milestonesBetween(segment, Date.parse(previous.at), Date.parse(turn.at)),
    (opensPage || day(previous.at) !== day(turn.at)) && divider(null, day(turn.at)),
    isNewSession && divider("session", `Runtime session ${shortKey(turn.session)}`),
  ];
}

function milestonesBetween({ compactions, handoffs }, start, end) {
  const isBetween = ({ at }) => start <= Date.parse(at) && Date.parse(at) < end;
  return [
    compactions.filter(isBetween).map(({ mark }) => divider("compaction", markLink(mark, "Compaction"))),
    handoffs.filter(isBetween).map(({ mark, title }) => divider("handoff", markLink(mark, title))),
  ];
}

function divider(kind, content) {
  return html("li", { class: "divider" }, kind && html("i", { class: `sign ${kind}` }), content);
}

function turnItem(turn, node, isWanted = false, isUnfolded = false) {
  const content = turn.content.trim();
  const classes = ["turn", turn.role, turn.by_subagent && "subagent", !content && "wordless", ...turn.standing];
  return html(
    "li",
    { id: turn.mark, class: classes.filter(Boolean).join(" "), tabindex: -1, "data-wanted": isWanted },
    html(
      "div",
      { class: "turn-head" },
      html("b", {}, turn.author),
      html("time", { datetime: turn.at }, clock(turn.at)),
      turn.kind !== "message" && badge(turn.kind, "outline"),
      turn.standing.map((standing) => badge(standing, "failed")),
      node?.is_paradigm_shift && badge("paradigm shift", "shift"),
      node && html("span", { class: "scores" }, scoresOf(node)),
      markLink(turn.mark),
    ),
    turn.about && html("blockquote", { dir: "auto" }, turn.about),
    content !== "" && foldedText(content, turn.markdown, isUnfolded),
    toolList(turn.tools),
    turn.files.length > 0 && changedFiles(turn.files),
    turn.is_cut &&
      html("a", { href: toView("record", { mark: turn.mark }) }, "This turn is cut here. Open it as text."),
  );
}

function changedFiles(paths) {
  const links = paths.map((path, index) => [index > 0 && ", ", fileLink(path, path.split(/[\\/]/).at(-1))]);
  return html("p", { class: "files quiet" }, "Changed ", links);
}

function foldedText(content, markdown, isUnfolded) {
  const text = (characters) => {
    if (markdown) return markdownElements(markdown, characters);
    const shown = characters ? `${[...content].slice(0, characters).join("")}…` : content;
    return html("p", { class: "text", dir: "auto", tabindex: -1 }, withCodeSetOff(shown));
  };
  if (isUnfolded || content.length <= 1.5 * FOLDED_CHARACTERS) return text();
  const start = text(FOLDED_CHARACTERS);
  const unfold = ({ target }) => {
    const whole = text();
    start.replaceWith(whole);
    target.remove();
    whole.focus({ preventScroll: true });
  };
  return [
    start,
    html("button", { class: "unfold", onclick: unfold }, `Show all ${counted(content.length, "character")}`),
  ];
}

// A person's words are not rendered. Code only gets its own typeface, and keeps every character.
function withCodeSetOff(text) {
  return text.split(/(```[^]*?```|`[^`\n]+`)/).map((part, index) => (index % 2 ? html("samp", {}, part) : part));
}

function toolList(tools) {
  if (tools.length <= OPEN_TOOLS) return tools.map(toolItem);
  return html(
    "details",
    { class: "tools" },
    html("summary", {}, counted(tools.length, "tool call")),
    tools.map(toolItem),
  );
}

function toolItem({ name, input, output, error, rejected }) {
  const argumentLines = isPlainObject(input)
    ? Object.entries(input).map(([argument, value]) => `${argument}: ${spelled(value)}`)
    : [spelled(input ?? "")];
  const gist = firstTexts(input).slice(0, 200);
  return html(
    "details",
    { class: "tool" },
    html(
      "summary",
      {},
      html("b", {}, name),
      (error || rejected) && badge(rejected ? "rejected" : "failed", "failed"),
      html("span", {}, gist),
    ),
    html("pre", {}, argumentLines.join("\n")),
    output && html("pre", {}, output),
  );
}

// The first argument is as a rule the telling one: a path, a command or a pattern.
function firstTexts(input) {
  if (Array.isArray(input)) return input.map(firstTexts).filter(Boolean).join(" ");
  if (isPlainObject(input))
    return (
      Object.values(input)
        .map(firstTexts)
        .find((text) => text.length > 2) ?? ""
    );
  return typeof input === "string" ? input : "";
}

function isPlainObject(value) {
  return value !== null && typeof value === "object" && !Array.isArray(value);
}

function spelled(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}
