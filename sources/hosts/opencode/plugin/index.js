// Continuity's plugin for OpenCode. It passes OpenCode's events on, and gives the model what comes back.

import { hook, serverCommand } from "./bridge.mjs";

export async function Continuity({ client, directory }) {
  const started = new Set();
  const afterSummary = new Map(); // for each session, its latest summary and the restore that goes with it

  async function tell(event, sessionID, fields) {
    const { context, warning } = await hook(event, { session_id: sessionID, cwd: directory, ...fields });
    if (warning) client.tui.showToast({ body: { message: warning, variant: "warning" } }).catch(() => {});
    return context;
  }

  // A resume sends no event, so a session starts with the first prompt that this process sees of it.
  async function start(id) {
    if (started.has(id)) return "";
    started.add(id);
    const { data: session } = await client.session.get({ path: { id } });
    if (session.parentID) return tell("SubagentStart", session.parentID, { agent_id: id });
    const { data: messages } = await client.session.messages({ path: { id } });
    if (messages.some(isSummary)) return "";
    return tell("SessionStart", id, { source: messages.length ? "resume" : "startup" });
  }

  return {
    async config(config) {
      if (serverCommand.length > 1) config.mcp = { continuity: { type: "local", command: serverCommand }, ...config.mcp };
    },

    async event({ event: { type, properties } }) {
      if (type === "session.idle") await tell("Stop", properties.sessionID);
      if (type === "message.removed") started.delete(properties.sessionID); // an undo may have taken the restore
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      const texts = [await start(sessionID).catch(() => ""), await tell("UserPromptSubmit", sessionID, { prompt })];
      const text = texts.filter(Boolean).join("\n");
      if (text) parts.push(hidden(message, text));
    },

    // A compaction may come in the middle of a task, with no prompt after it. Its restore goes into each request.
    async "experimental.chat.messages.transform"(_input, { messages }) {
      const summary = messages.findLast(isSummary)?.info;
      const asking = summary && messages.find(({ info }) => info.id === summary.parentID);
      if (!asking) return;
      const { id, sessionID } = summary;
      if (afterSummary.get(sessionID)?.id !== id) {
        afterSummary.set(sessionID, { id, text: await tell("SessionStart", sessionID, { source: "compact" }) });
      }
      const { text } = afterSummary.get(sessionID);
      const part = hidden(asking.info, text);
      if (text) asking.parts = [...asking.parts.filter((each) => each.id !== part.id), part];
    },
  };
}

function isSummary({ info }) {
  return info.role === "assistant" && info.summary && info.finish && !info.error;
}

function hidden({ id, sessionID }, text) {
  return { id: `prt_${id.slice(4)}continuity`, messageID: id, sessionID, type: "text", synthetic: true, text };
}
