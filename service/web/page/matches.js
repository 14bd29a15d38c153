// Shows where the words of a search stand.

import { html } from "./dom.js";

// Marks each of the words, and opens what is folded around it. The first mark of the first word is where to land.
export function withMatches(element, words) {
  if (words.length === 0) return element;
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  const pattern = new RegExp(
    `(${longestFirst.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`,
    "i",
  );
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts.filter(
    (each) => pattern.test(each.data) && !each.parentElement.closest(".turn-head, summary"),
  )) {
    for (let fold = text.parentElement; (fold = fold?.closest("details")); fold = fold.parentElement) fold.open = true;
    const parts = text.data.split(pattern).map((part, index) => (index % 2 ? html("mark", {}, part) : part));
    text.replaceWith(html("span", {}, parts));
  }
  const marks = [...element.querySelectorAll("mark")];
  (marks.find((mark) => mark.textContent.toLowerCase() === words[0].toLowerCase()) ?? marks[0])?.classList.add("first");
  return element;
}

// An address holds them with spaces between.
export function wordsIn(find = "") {
  return find.split(" ").filter(Boolean);
}
