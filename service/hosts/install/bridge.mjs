// How a host's plugin calls Continuity. `continuity install` copies this beside the plugin, and writes what it reads.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";

const TOOL_SECONDS = 60;
const BROKEN = "Continuity gave no answer; `continuity doctor` tells why.";

const installed = readInstall();

/** The MCP server's tools, each with `name`, `description` and `inputSchema`. */
export const tools = installed.tools;

/** The command and arguments of the MCP server, for a host that runs it itself. */
export const serverCommand = [...installed.command, "mcp"];

/**
 * Runs `continuity hook` for one of the host's events. It never rejects, and waits no longer than the host's row allows.
 * Gives `context` for the model and `warning` for the person, each of which may be empty.
 */
export async function hook(event, fields) {
  const message = { ...fields, hook_event_name: event };
  const answer = await run(["hook", installed.host], [message], { seconds: installed.events[event] ?? 0 });
  return { context: answer?.hookSpecificOutput?.additionalContext ?? "", warning: answer?.systemMessage ?? "" };
}

/** Calls one tool of a `continuity mcp` that is started in `directory` with `flags`. Gives `text` and `isError`. */
export async function callTool(name, input, { directory, flags = [], signal }) {
  const greeting = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: installed.host, version: "1" } };
  const messages = [
    { id: 1, method: "initialize", params: greeting },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name, arguments: input } },
  ].map((message) => ({ jsonrpc: "2.0", ...message }));
  const options = { seconds: TOOL_SECONDS, directory, signal, until: (line) => line.id === 2 };
  const answer = await run(["mcp", ...flags], messages, options);
  const text = answer?.result?.content?.[0]?.text;
  return { text: text ?? answer?.error?.message ?? BROKEN, isError: text === undefined || Boolean(answer.result.isError) };
}

/** The first line of JSON that the command prints, or with `until` the first that it accepts. Else undefined. */
function run(words, messages, { seconds, directory, signal, until }) {
  let timer;
  return new Promise((resolve) => {
    const input = messages.map((message) => `${JSON.stringify(message)}\n`).join("");
    const [program, ...options] = installed.command;
    const child = spawn(program, [...options, ...words], {
      cwd: directory,
      // A host that Claude Code started has that one's project in this variable.
      env: { ...process.env, CLAUDE_PROJECT_DIR: "" },
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
      signal,
    });
    timer = setTimeout(() => {
      child.kill("SIGKILL");
      child.stdout.destroy();
      resolve();
    }, seconds * 1000);
    child.on("error", () => resolve()).on("close", () => resolve());
    child.stdin.on("error", () => {}).write(input);
    if (!until) child.stdin.end(); // a server drops what it is working on when its input ends

    let unfinished = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop();
      const answer = lines.map(parsed).find((line) => line && (until?.(line) ?? true));
      if (answer) {
        child.stdin.end();
        resolve(answer);
      }
    });
  })
    .catch(() => undefined)
    .finally(() => clearTimeout(timer));
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A plugin whose install is damaged still loads, and does nothing. */
function readInstall() {
  const nothing = { command: [], events: {}, tools: [] };
  try {
    return { ...nothing, ...JSON.parse(readFileSync(new URL("continuity.json", import.meta.url), "utf8")) };
  } catch {
    return nothing;
  }
}
