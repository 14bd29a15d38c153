// Search is `recall`, so it finds what an agent would find.

import { get, post } from "./api.js";
import { html } from "./dom.js";
import { addressForm, badge, choice, field, heading, markLink, notice } from "./widgets.js";
import { counted, minute } from "./wording.js";

const MOST_HITS = 30;
const [LEAD_IN, EXCERPT] = [100, 480]; // characters
const ORDERS = [
  ["", "Best first"],
  ["time", "Oldest first"],
];

export async function searchView({ project, label, as_of, query = "", order }) {
  const form = addressForm(
    field(
      "Words or a question",
      html("input", { id: "query", name: "query", type: "search", value: query, "data-wanted": !query }),
    ),
    field("Order", choice("order", ORDERS, order)),
    html("button", { id: "search" }, "Search"),
  );
  const top = [heading("Search", `Finds turns in ${label} as an agent's recall does.`), form];
  if (!query.trim()) return top;
  const { hits } = await post("/v1/recall", { query, project, as_of, limit: MOST_HITS });
  if (hits.length === 0) {
    return [top, notice("Nothing matches", `Try other words${as_of === undefined ? "" : ", or a later moment"}.`)];
  }
  const ordered = order === "time" ? hits : hits.toSorted((a, b) => a.rank - b.rank);
  const words = wordsOf(query);
  const items = await Promise.all(ordered.map(async (hit) => hitItem(hit, await textOf(hit, words, as_of), words)));
  return [
    top,
    html(
      "p",
      { class: "quiet", role: "status" },
      `${hits.length < MOST_HITS ? "" : "The best "}${counted(hits.length, "turn")}`,
    ),
    html("ol", { class: "turns hits" }, items),
  ];
}

// A hit carries no tool calls, and the match may lie in one.
async function textOf({ mark, content }, words, as_of) {
  if (firstMatch(content, words) !== undefined) return content;
  const [{ tools }] = (await get("/v1/show", { mark, around: 0, as_of })).turns;
  return [
    content,
    ...tools.map(({ name, input, output }) => `→ ${name} ${JSON.stringify(input)} ${output ?? ""}`),
  ].join(" ");
}

function hitItem({ mark, rank, role, speaker, timestamp, abandoned, superseded }, text, words) {
  return html(
    "li",
    { class: `turn ${role}` },
    html(
      "div",
      { class: "turn-head" },
      html("b", {}, speaker ?? (role === "assistant" ? "agent" : role)),
      markLink(mark, minute(timestamp)),
      badge(`rank ${rank}`, "outline"),
      abandoned && badge("abandoned", "failed"),
      superseded && badge("superseded", "failed"),
      markLink(mark),
    ),
    html("p", { class: "text", dir: "auto" }, highlighted(excerpt(text, words), words)),
  );
}

// The longest first, since those say the most. In a sentence, the shortest would light up half of the text.
function wordsOf(query) {
  const words = query.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  const telling = words.filter((word) => word.length > 3 || /[^a-z]/.test(word));
  return (words.length > 2 ? telling : words).sort((a, b) => b.length - a.length);
}

function firstMatch(text, words) {
  return words.map((word) => text.search(new RegExp(word, "iu"))).find((index) => index >= 0);
}

function excerpt(content, words) {
  const text = content.replace(/\s+/g, " ").trim();
  const found = firstMatch(text, words) ?? 0;
  const start = found < EXCERPT - LEAD_IN ? 0 : found - LEAD_IN;
  return `${start > 0 ? "…" : ""}${text.slice(start, start + EXCERPT)}${start + EXCERPT < text.length ? "…" : ""}`;
}

function highlighted(text, words) {
  if (words.length === 0) return text;
  return text
    .split(new RegExp(`(${words.join("|")})`, "iu"))
    .map((part, index) => (index % 2 ? html("mark", {}, part) : part));
}
