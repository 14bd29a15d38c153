// One segment: its lattice and its conversation, both of the same page of turns.

import { get } from "./api.js";
import { conversationList } from "./conversation.js";
import { html } from "./dom.js";
import { goToLattice, latticePicture } from "./lattice.js";
import { wordsIn } from "./matches.js";
import { toView } from "./place.js";
import { milestones, segmentFacts } from "./timeline.js";
import { heading, notice, pager } from "./widgets.js";

const PAGE_NAMES = ["First", "Earlier", "Later", "Last"];

export async function segmentView({ mark, as_of, offset, find }) {
  const page = await get("/view/conversation", { mark, as_of, offset, whole: Boolean(find) });
  const asText = (text) => html("a", { href: toView("record", { mark }) }, text);
  if (page === null) {
    const explanation = ["It may lie after this moment, or have been erased. ", asText(`Open ${mark} as text.`)];
    return [heading(mark), notice("There is no such segment at this moment", explanation)];
  }
  const { segment, turns, lattice } = page;
  const pages = (id) => pager(id, page, segment.turns, PAGE_NAMES, { mark: segment.mark, find: null });
  return [
    heading(segment.title || `Segment ${segment.mark}`, segmentFacts(segment)),
    html("div", { class: "segment-links" }, milestones(segment), segmentActions(segment)),
    pages("above"),
    turns.length > 0 ? conversationList(page, mark, wordsIn(find)) : notice("No turns", "The segment is empty."),
    pages("below"),
    turns.length > 0 &&
      html(
        "details",
        { id: "lattice", open: true },
        html("summary", {}, "Lattice"),
        latticePicture(turns, lattice, mark),
      ),
  ];
}

function segmentActions({ mark, family }) {
  const action = (href, text) => html("a", { class: "button", href }, text);
  return html(
    "div",
    { class: "actions" },
    html("button", { class: "button", onclick: () => goToLattice() }, "Lattice"),
    action(toView("record", { mark }), "Derived handoff"),
    action(toView("restore", { family }), "Restore this family"),
  );
}
