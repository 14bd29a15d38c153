// Builds elements. A string only ever becomes a text node, which is what keeps stored text inert.

export function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style")
      Object.assign(element.style, value); // the policy forbids a style attribute
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity).filter(isPresent)) {
    element.append(child instanceof Node ? child : printable(String(child)));
  }
  return element;
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

// Spells out control characters, and the overrides that would reorder the text around them.
function printable(text) {
  const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, spelled);
}
