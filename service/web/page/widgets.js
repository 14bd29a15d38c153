// The small parts that several views share.

import { html } from "./dom.js";
import { changed, go, toMark, toView } from "./place.js";
import { REASONS } from "./wording.js";

const MARK = /(?<=\[(?:[^\]\n]{0,80}[ ,])?|show )([thse]\d+(?:\.\d+)?)(?=[\]\-,; `])/;
const SECTION = /^[A-Z]{4,}(?:, [^\n:]+)?:\n/;
const FILE = /((?<![^\s`])[\w@.~/+-]*[\w-][./][\w./-]*\w)/;

export function heading(title, ...explanation) {
  return html("div", { class: "heading" }, html("h1", {}, title), html("p", { class: "quiet" }, explanation));
}

export function notice(title, ...explanation) {
  return html("section", { class: "card notice" }, html("h2", {}, title), html("p", { class: "quiet" }, explanation));
}

export function badge(text, kind = "", title = null) {
  return html("span", { class: `badge ${kind}`, title }, text);
}

export function reasonBadge(reason) {
  return badge(REASONS[reason].name, reason, REASONS[reason].meaning);
}

export function markLink(mark, text = mark) {
  return html("a", { href: toMark(mark), class: text === mark && "mark" }, text);
}

export function fileLink(path, text = path) {
  return html("a", { href: toView("why", { path }), title: `Why ${path} changed` }, text);
}

// A line under the masthead, until the next drawing.
export function tell(content, { isFault = false } = {}) {
  const line = html("p", { id: "told", role: isFault ? "alert" : "status", hidden: content === null }, content);
  document.getElementById("told").replaceWith(line);
  if (line.getBoundingClientRect().top < 0) line.scrollIntoView({ block: "nearest" }); // in a narrow window, the masthead scrolls away
}

export function field(label, control) {
  return html("label", { class: "field" }, html("span", {}, label), control);
}

// Submitting puts the fields into the address. Each control's id is its field's name.
export function addressForm(...controls) {
  const submit = (event) => {
    event.preventDefault();
    const named = [...event.target.elements].filter((control) => control.name);
    go(changed(Object.fromEntries(named.map((control) => [control.name, control.value]))));
  };
  const onchange = ({ target }) => target.matches("select") && target.form.requestSubmit();
  return html("form", { class: "controls", onsubmit: submit, onchange }, controls);
}

export function choice(name, options, chosen = "") {
  const option = ([value, text]) => html("option", { value, selected: value === chosen }, text);
  return html("select", { id: name, name }, options.map(option));
}

// `names` are those of the links to the first, previous, next and last page.
export function pager(id, { offset, page_size: size }, total, names, fields = {}) {
  if (total <= size) return null;
  const last = Math.floor((total - 1) / size) * size;
  const links = [0, Math.max(offset - size, 0), Math.min(offset + size, last), last].map((target, index) => {
    const href = target !== offset && changed({ ...fields, offset: target });
    return html("a", { id: `${id}-${index}`, class: "button", href }, names[index]);
  });
  const [from, to, of] = [offset + 1, Math.min(offset + size, total), total].map((each) => each.toLocaleString());
  const range = html("span", { class: "quiet" }, `${from}–${to} of ${of}`);
  return html("nav", { class: "pager", "aria-label": "Pages" }, links.slice(0, 2), range, links.slice(2));
}

// Text as an agent gets it, with each mark and each changed file made a link. The `wanted` section is set off.
export function recordText(text, wanted = null) {
  const linked = (line, pattern, link) => line.split(pattern).map((part, index) => (index % 2 ? link(part) : part));
  const styled = (line, index, lines) => {
    if (/^<\/?continuity-record/.test(line)) return html("span", { class: "wrapper" }, line);
    if (/^FILES\b/.test(lines[index - 1] ?? "")) return linked(line, FILE, fileLink);
    const parts = linked(line, MARK, markLink);
    return /^(#{1,3} |▶ )/.test(line) || SECTION.test(line) ? html("b", {}, parts) : parts;
  };
  const lines = text.split(/(?<=\n)/);
  const shown = lines.map(styled);
  const start = wanted ? lines.indexOf(`${wanted}:\n`) : -1;
  if (start >= 0) {
    const section = shown.splice(start, [...lines, "\n"].indexOf("\n", start) - start);
    shown.splice(start, 0, html("span", { class: "section", tabindex: -1, "data-wanted": true }, section));
  }
  return html("pre", { class: "card record", tabindex: -1 }, shown);
}
