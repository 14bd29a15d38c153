// An agent runtime's whole life against `continuity serve`, with nothing but Node's own fetch.
//
//   CONTINUITY_URL=http://127.0.0.1:7431 CONTINUITY_TOKEN=... node examples/runtime-loop.mjs

import { randomUUID } from "node:crypto";

const { CONTINUITY_URL = "http://127.0.0.1:7431", CONTINUITY_TOKEN } = process.env;

async function request(route, body) {
  const response = await fetch(`${CONTINUITY_URL}/v1/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${CONTINUITY_TOKEN}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(`${route}: ${result.error}`);
  return result;
}

// All users have the same project and key. The owner keeps them apart, so every request carries it.
const project = "greenhouse";
const session_key = "chat"; // stable: it names the line of work

function chatOf(owner) {
  if (!owner) throw new Error("a request without an owner would see the whole store");
  let session_id = randomUUID(); // passing: the runtime may replace it at any time
  const post = (route, fields) => request(route, { ...fields, owner });

  return {
    // With a turn_id, sending the same turn again after a timeout stores it once. The item is the runtime's own message.
    record: (role, content, tools = []) =>
      post("turns", { project, session_key, session_id, turn_id: randomUUID(), role, content, tools, item: { role, content } }),
    result: (call_id, output, error = false) => post("turns/result", { family: session_key, call_id, output, error }),
    newSession: () => post("sessions", { session_key, session_id: (session_id = randomUUID()) }),
    compacted: (summary) => post("compactions", { session_id, summary, request_id: randomUUID() }),
    reset: () => post("split", { session_key, reason: "reset" }),

    async messages() {
      const turns = await request(`turns?${new URLSearchParams({ owner, family: session_key })}`);
      return turns.map((turn) => turn.item);
    },

    // A real runtime would put `text` into the model's context. `record_for` has the log note that it did.
    async restore(occasion, fields = {}) {
      const { text, tokens } = await post("restore", { project, family: session_key, record_for: session_id, ...fields });
      console.log(`== ${occasion} (${tokens} tokens)\n${text}\n`);
    },
  };
}

const first = chatOf("u-481");
await first.restore("At the start");

await first.record("user", "The vents flap open and shut all afternoon. Find out why.");
await first.record("assistant", "One threshold both opens and closes them, so I suggest a hysteresis of two degrees.", [
  { name: "read", input: { path: "vents.ts" }, output: "if (celsius > 26) open(); else close();" },
]);
await first.record("user", "Do that, but leave the frost alarm alone.");

// A new runtime id splits nothing, and a result may come after its call.
await first.newSession();
await first.record("assistant", "The vents now open at 27 degrees and close at 25.", [
  { name: "edit", input: { path: "vents.ts" }, output: "1 line changed" },
  { id: "call-7", name: "bash", input: { command: "npm test" } },
]);
await first.result("call-7", "1 failing: closes at dusk", true);

// Nor does the runtime's own compaction split. The restore gives back the exact words that its summary lost.
await first.compacted("Adding hysteresis to the vents.");
await first.restore("After compaction", { after: "compaction" });

// A second user starts with nothing of the first one's, whatever they ask.
const second = chatOf("u-907");
await second.restore("A second user", { message: "why do the vents have a hysteresis?" });
await second.record("user", "When should the tomatoes be watered?");

// After a restart, the runtime needs only the owner and the key to get its messages back.
console.log(`== Messages after a restart\n${JSON.stringify(await chatOf("u-907").messages())}\n`);

// A reset opens a new segment. What came before is no longer offered, but a question still finds it.
await first.reset();
await first.restore("Asked after a reset", { message: "why do the vents have a hysteresis?" });
