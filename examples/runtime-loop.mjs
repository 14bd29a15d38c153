// An agent runtime's whole life against `continuity serve`, with nothing but Node's own fetch.
//
//   CONTINUITY_URL=http://127.0.0.1:7431 CONTINUITY_TOKEN=... node examples/runtime-loop.mjs

import { randomUUID } from "node:crypto";

const { CONTINUITY_URL = "http://127.0.0.1:7431", CONTINUITY_TOKEN } = process.env;

async function call(route, fields) {
  const response = await fetch(`${CONTINUITY_URL}/v1/${route}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${CONTINUITY_TOKEN}`, "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(`${route}: ${result.error}`);
  return result;
}

const project = "greenhouse";
const session_key = "agent:main:greenhouse"; // stable: it names the line of work
let session_id = randomUUID(); // passing: the runtime may replace it at any time

// With a turn_id, sending the same turn again after a timeout stores it once.
const record = (role, content, tools = []) =>
  call("turns", { project, session_key, session_id, turn_id: randomUUID(), role, content, tools });

// A real runtime would put `text` into the model's context.
async function restore(occasion, fields) {
  const { text, tokens } = await call("restore", { project, ...fields });
  console.log(`== ${occasion} (${tokens} tokens)\n${text}\n`);
}

await restore("At the start", { family: session_key });

await record("user", "The vents flap open and shut all afternoon. Find out why.");
await record("assistant", "One threshold both opens and closes them, so I suggest a hysteresis of two degrees.", [
  { name: "read", input: { path: "vents.ts" }, output: "if (celsius > 26) open(); else close();" },
]);
await record("user", "Do that, but leave the frost alarm alone.");

// A new runtime id splits nothing.
session_id = randomUUID();
await call("sessions", { session_key, session_id });
await record("assistant", "The vents now open at 27 degrees and close at 25.", [
  { name: "edit", input: { path: "vents.ts" }, output: "1 line changed" },
  { name: "bash", input: { command: "npm test" }, output: "1 failing: closes at dusk", error: true },
]);

// Nor does the runtime's own compaction. The restore gives back the exact words that its summary lost.
await call("compactions", { session_id, summary: "Adding hysteresis to the vents." });
await restore("After compaction", { family: session_key, after: "compaction" });

// A reset opens a new segment. What came before is no longer offered, but a question still finds it.
await call("split", { session_key, reason: "reset" });
await restore("Asked after a reset", { family: session_key, message: "why do the vents have a hysteresis?" });
