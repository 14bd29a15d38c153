// Whatever a mark names, as `continuity show` prints it: a handoff, a compaction, a past injection.

import { get } from "./api.js";
import { heading, recordText } from "./widgets.js";

const NOUNS = { h: "Handoff", s: "Derived handoff of", t: "Turn", e: "Event" };

export async function recordView({ mark = "", as_of }) {
  const { text } = await get("/v1/show", { mark, as_of });
  return [heading(`${NOUNS[mark[0]] ?? ""} ${mark}`), recordText(text)];
}
