// What is shown before there is any history to show.

import { signIn } from "./api.js";
import { html } from "./dom.js";
import { changed, go } from "./place.js";
import { field, heading, tell } from "./widgets.js";

const code = (text) => html("code", {}, text);

export async function signInWith(token, what) {
  if (await signIn(token)) return true;
  const places = [" It is in the link that ", code("continuity serve"), " printed, and in the file ", code("token")];
  const otherwise = [" in the home, unless ", code("CONTINUITY_TOKEN"), " sets it."];
  tell([`${what} is not this server's.`, places, otherwise], { isFault: true });
  return false;
}

export function signInView() {
  const token = html("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const submit = async (event) => {
    event.preventDefault();
    if (await signInWith(token.value, "That token").catch(() => true)) go(changed({}));
  };
  return [
    heading("Sign in", "Open the link that ", code("continuity serve"), " printed, or paste the token here."),
    html("form", { class: "controls", onsubmit: submit }, field("Token", token), html("button", {}, "Sign in")),
  ];
}

export function emptyStoreView() {
  const ways = [
    ["continuity import", "brings in the agent history that is already on this machine."],
    ["continuity install", "records each of your agents' sessions from now on."],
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
