// Whatever a mark names, as `continuity show` prints it: a handoff, a compaction, a past injection.

import { get } from "./api.js";
import { withMatches, wordsIn } from "./matches.js";
import { heading, markLink, recordText } from "./widgets.js";

const NOUNS = { h: "Handoff", s: "Derived handoff of", t: "Turn", e: "Event" };

export async function recordView({ mark = "", as_of, section, find }) {
  const { text } = await get("/v1/show", { mark, as_of });
  const title = mark.startsWith("h") && (await get("/view/title", { mark }));
  const name = `${NOUNS[mark[0]] ?? ""} ${mark}`;
  const [whole, ordinal] = mark.split(".");
  const record = withMatches(recordText(text, section), wordsIn(find));
  record.toggleAttribute("data-wanted", Boolean(find));
  return [
    title ? heading(title, name, ordinal && [" · ", markLink(whole, "The whole handoff")]) : heading(name),
    record,
  ];
}
