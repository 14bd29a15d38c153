// Continuity's extension for pi. It passes pi's events on, and gives the model what comes back.

import { callTool, hook, tools } from "./bridge.mjs";

export default function continuity(pi) {
  // The kind of start that Continuity has yet to hear of. It is told when the model is next asked, so that pi opens
  // at once, and no restore counts as given that never reached the model.
  let start;

  async function tell(event, ctx, fields) {
    const { context, warning } = await hook(event, {
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      ...fields,
    });
    if (warning && ctx.hasUI) ctx.ui.notify(warning, "warning");
    return context;
  }

  function restore(ctx) {
    const source = start;
    start = undefined;
    return source ? tell("SessionStart", ctx, { source }) : "";
  }

  function noteStart(_event, ctx) {
    const goesOn = ctx.sessionManager.getBranch().some((entry) => entry.message?.role === "user");
    start = goesOn ? "resume" : "startup";
  }

  pi.on("session_start", noteStart);
  pi.on("session_tree", noteStart);
  pi.on("session_compact", async (_event, ctx) => {
    start = "compact";
    await tell("PostCompact", ctx);
  });

  pi.on("before_agent_start", async (event, ctx) => {
    const parts = [await restore(ctx), await tell("UserPromptSubmit", ctx, { prompt: event.prompt })];
    const text = parts.filter(Boolean).join("\n");
    return text ? { message: hidden(text) } : undefined;
  });

  // After a compaction in the middle of a task, the model is asked again with no prompt in between.
  pi.on("context", async (event, ctx) => {
    const text = await restore(ctx);
    if (!text) return undefined;
    pi.sendMessage(hidden(text), { triggerTurn: false }); // for the requests after this one
    return { messages: [...event.messages, { role: "custom", timestamp: Date.now(), ...hidden(text) }] };
  });

  pi.on("agent_settled", async (_event, ctx) => void (await tell("Stop", ctx)));
  pi.on("session_shutdown", async (event, ctx) => void (await tell("SessionEnd", ctx, { reason: event.reason })));

  for (const { name, description, inputSchema, annotations } of tools) {
    pi.registerTool({
      name: `continuity__${name}`,
      label: `Continuity: ${name}`,
      description,
      parameters: inputSchema,
      annotations,
      async execute(_id, input, signal, _onUpdate, ctx) {
        const { text, isError } = await callTool(name, input, { directory: ctx.cwd, signal });
        return { content: [{ type: "text", text }], details: {}, isError };
      },
    });
  }
}

function hidden(content) {
  return { customType: "continuity", content, display: false };
}
