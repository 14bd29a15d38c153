// The rules that every restore of a project carries. They are pinned and retired here.

import { get, post } from "./api.js";
import { html } from "./dom.js";
import { changed, go } from "./place.js";
import { badge, choice, field, heading, markLink, notice, tell } from "./widgets.js";
import { day } from "./wording.js";

const MOST = 1000;
const REACHES = [
  ["", "This project"],
  ["all", "All projects"],
];

export async function rulesView({ project, label, as_of }) {
  const rules = await get("/v1/rules", { project, as_of, limit: MOST });
  const isNow = as_of === undefined;
  const rows = rules.map((rule) => ruleRow(rule, isNow));
  return [
    heading("Rules", `What every agent on ${label} is told when it starts.`),
    isNow
      ? pinForm(project)
      : html("p", { class: "quiet" }, "These are the rules of that moment. Go to now to change them."),
    rows.length > 0
      ? html("ol", { class: "card rows rules" }, rows)
      : notice("No rules", "None is pinned, and none was noticed."),
  ];
}

function pinForm(project) {
  const text = html("input", { id: "rule", required: true, placeholder: "Never commit without asking." });
  const reach = choice("reach", REACHES);
  const submit = async (event) => {
    event.preventDefault();
    await post("/v1/remember", { text: text.value, ...(reach.value ? { everywhere: true } : { project }) }).then(() => {
      text.value = "";
      go(changed({}));
    }, refused);
  };
  return html(
    "form",
    { class: "controls", onsubmit: submit },
    field("A new rule", text),
    field("For", reach),
    html("button", { id: "pin" }, "Pin"),
  );
}

function ruleRow({ mark, text, pinned, by_agent, project, timestamp }, isNow) {
  // A noticed rule has its turn's mark, and the rest of that turn still stands.
  const retire = () =>
    post("/v1/supersede", { mark, decision: pinned ? null : text }).then(() => go(changed({})), refused);
  const origin = pinned
    ? badge(by_agent ? "pinned by an agent" : "pinned", "HIGH")
    : badge("noticed", "outline", "Said in a prompt");
  return html(
    "li",
    {},
    html(
      "div",
      {},
      html("p", { class: "text", dir: "auto" }, text),
      html(
        "p",
        { class: "quiet" },
        origin,
        ` ${project === null ? "All projects · " : ""}${day(timestamp)} · `,
        markLink(mark),
      ),
    ),
    isNow && html("button", { onclick: retire, "aria-label": `Retire ${mark}` }, "Retire"),
  );
}

function refused(error) {
  tell(error.message, { isFault: true });
}
