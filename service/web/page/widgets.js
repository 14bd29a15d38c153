// The small parts that several views share.

import { html } from "./dom.js";
import { changed, go, toMark } from "./place.js";
import { REASONS } from "./wording.js";

const MARK = /(?<=\[(?:[^\]\n]{0,80}[ ,])?|show )([thse]\d+(?:\.\d+)?)(?=[\]\-,; `])/;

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
  return html("form", { class: "controls", onsubmit: submit }, controls);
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

// Text as an agent gets it, with each mark in it made a link.
export function recordText(text) {
  const withLinks = (line) => line.split(MARK).map((part, index) => (index % 2 ? markLink(part) : part));
  const styled = (line) => {
    if (/^<\/?continuity-record/.test(line)) return html("span", { class: "wrapper" }, line);
    return /^(#{1,3} |▶ )/.test(line) ? html("b", {}, withLinks(line)) : withLinks(line);
  };
  return html("pre", { class: "card record" }, text.split(/(?<=\n)/).map(styled));
}
