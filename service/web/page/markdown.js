// Builds a reply's elements from the steps that the server read its Markdown into.

import { html } from "./dom.js";

const DEEPEST = 40;

// It stops after so many characters of text.
export function markdownElements(steps, characters = Infinity) {
  const open = [html("div", { class: "text markdown", dir: "auto", tabindex: -1 })];
  for (const [kind, value, attributes] of steps) {
    if (kind === "close") {
      open.pop();
    } else if (kind === "text") {
      const shown = value.length > characters ? `${[...value].slice(0, characters).join("")}…` : value;
      open.at(-1).append(...html("span", {}, shown).childNodes);
      if ((characters -= value.length) < 0) break;
    } else {
      const outward = attributes.href && { target: "_blank", rel: "noopener noreferrer" };
      const parent = open.at(-1);
      open.push(open.length > DEEPEST ? parent : parent.appendChild(html(value, { ...attributes, ...outward })));
    }
  }
  return open[0];
}
