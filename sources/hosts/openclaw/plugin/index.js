// Continuity's plugin for OpenClaw. It says which chat is calling, and gives the model what comes back.

import { join } from "node:path";

import { callTool, hook, tools } from "./bridge.mjs";

export default {
  id: "continuity",
  register(api) {
    const { resolveAgentDir, resolveAgentWorkspaceDir } = api.runtime.agent;
    const workspace = (ctx) => ctx.workspaceDir ?? resolveAgentWorkspaceDir(api.config, ctx.agentId);

    async function tell(event, ctx, fields) {
      if (!ctx.sessionId || !ctx.agentId) return "";
      const { context, warning } = await hook(event, {
        session_id: ctx.sessionId,
        session_key: ctx.sessionKey,
        transcript_path: join(resolveAgentDir(api.config, ctx.agentId), "openclaw-agent.sqlite"),
        cwd: workspace(ctx),
        ...fields,
      });
      if (warning) api.logger.warn(warning);
      return context;
    }

    // OpenClaw keeps this text for one turn only, so it is asked for at each.
    api.on("before_prompt_build", async (event, ctx) => {
      const prependContext = await tell("UserPromptSubmit", ctx, { prompt: event.prompt });
      return prependContext ? { prependContext } : undefined;
    });
    for (const event of ["agent_end", "after_compaction", "before_reset"]) {
      api.on(event, async (_event, ctx) => void (await tell("Stop", ctx)));
    }

    for (const { name, description, inputSchema } of tools) {
      const toolFor = (ctx) => ({
        name: `continuity__${name}`,
        label: `Continuity: ${name}`,
        description,
        parameters: inputSchema,
        async execute(_id, input, signal) {
          const flags = [`--chat=${ctx.sessionKey ?? ""}`];
          const { text, isError } = await callTool(name, input, { directory: workspace(ctx), flags, signal });
          if (isError) throw new Error(text);
          return { content: [{ type: "text", text }], details: {} };
        },
      });
      api.registerTool(toolFor, { name: `continuity__${name}` });
    }
  },
};
