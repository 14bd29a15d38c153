// What is shown before there is any history to show.

import { signIn } from "./api.js";
import { html } from "./dom.js";
import { changed, go } from "./place.js";
import { field, heading } from "./widgets.js";

const code = (text) => html("code", {}, text);

export function signInView() {
  const token = html("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const submit = (event) => {
    event.preventDefault();
    signIn(token.value);
    go(changed({}));
  };
  return [
    heading("Sign in", "Open the link that ", code("continuity serve"), " printed, or paste the token here."),
    html("form", { class: "controls", onsubmit: submit }, field("Token", token), html("button", {}, "Sign in")),
  ];
}

export function emptyStoreView() {
  const ways = [
    ["continuity import", "brings in the agent history that is already on this machine."],
    ["continuity install", "records each Claude Code and Codex session from now on."],
    ["POST /v1/turns", "records from a runtime of your own."],
  ];
  return [
    heading("Nothing has been recorded yet", "History appears here as soon as there is some."),
    html(
      "ul",
      { class: "card rows" },
      ways.map(([command, effect]) => html("li", {}, code(command), ` ${effect}`)),
    ),
  ];
}
