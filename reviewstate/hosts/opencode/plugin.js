// Passes opencode's events to `reviewstate hook`, and its answers back.
// `reviewstate install` writes this file, and `reviewstate uninstall` removes it.
import { execFile } from "node:child_process";
import { existsSync, writeSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const SETUP = {};

const SECONDS = { Stop: 900, SessionStart: 60, UserPromptSubmit: 60, SessionEnd: 3 };
const SESSION_ARGUMENT = "reviewstate_session";
const HEADLESS = isMainThread && process.argv.includes("run");

// Not inside the plugin, which opencode starts again for a prompt sent during `dispose`.
const sessions = new Map();
// A subagent's id, and that of the top-level session which it serves.
const subagents = new Map();

// Resolves to the hook's answer, which is empty if anything at all goes wrong.
function hook(session, name, fields = {}, { waits = false } = {}) {
  const payload = { hook_event_name: name, session_id: session.id, cwd: session.directory };
  const [program, ...args] = waits ? [...SETUP.hook, "--wait"] : SETUP.hook;
  const timeout = waits ? 0 : 1000 * (SECONDS[name] ?? 10);
  const signal = name === "SessionEnd" ? undefined : session.closing.signal;
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout, signal }, (_, stdout) => resolve(stdout));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ ...payload, ...fields }));
  })
    .then((stdout) => {
      const answer = JSON.parse(stdout);
      if (answer.systemMessage) tell(session, answer.systemMessage);
      return { ...answer, context: answer.hookSpecificOutput?.additionalContext };
    })
    .catch(() => ({}));
}

// A throw would lose the person's prompt, or fail the agent's tool.
const quiet =
  (action) =>
  async (...args) => {
    try {
      return await action(...args);
    } catch {}
  };

const tell = quiet((session, message) => {
  if (HEADLESS) return writeSync(2, `${message}\n`);
  return session.client.tui.showToast({ body: { message, variant: "info", duration: 10000 } });
});

const send = quiet(async (session, text, kind) => {
  // Without the agent, a plan session would turn into a build one.
  const { agent, model, system } = session.prompt;
  const parts = [{ type: "text", text, metadata: { reviewstate: kind } }];
  const body = { agent, model, variant: model.variant, system, parts };
  return (await session.client.session.prompt({ path: { id: session.id }, body })).data;
});

const topLevel = (id) => subagents.get(id) ?? id;

async function findSession(id, client, directory) {
  if (sessions.has(id) || subagents.has(id)) return sessions.get(id);
  const { parentID } = (await client.session.get({ path: { id } })).data;
  if (parentID) subagents.set(id, topLevel(parentID));
  else sessions.set(id, { id, client, directory, closing: new AbortController(), arriving: 0 });
  return sessions.get(id);
}

async function onPrompt(session, { message, parts }) {
  const ours = parts.find((part) => part.metadata?.reviewstate)?.metadata.reviewstate;
  const isFirst = !session.prompt;
  if (!session.running && ours !== "block") session.turn = message.id;
  Object.assign(session, { prompt: message, running: true, response: null, error: null });
  if (ours === "block") return;

  if (session.ending) tell(session, "[reviewstate] Your prompt waits for the review.");
  await session.ending;
  const contexts = [session.reason];
  Object.assign(session, { reason: null, blocked: false });
  const typed = parts.filter((part) => !part.synthetic);
  const prompt = typed.flatMap((part) => part.text ?? []).join("\n");
  const fields = { model: message.model.modelID, turn_id: session.turn };
  if (isFirst) contexts.push((await hook(session, "SessionStart", fields)).context);
  const submitted = { ...fields, prompt, injected: typed.length === 0 };
  contexts.push((await hook(session, "UserPromptSubmit", submitted)).context);

  const text = contexts.filter(Boolean).join("\n\n");
  if (!text) return;
  // Parts are ordered by their ids.
  const id = `${parts.at(-1).id}z`;
  const place = { id, sessionID: session.id, messageID: message.id };
  parts.push({ ...place, type: "text", synthetic: true, text });
}

// opencode has no stop event: a run has ended when its session goes idle.
function endingOf({ response, error, blocked }) {
  if (error?.name === "MessageAbortedError") return ["Interrupt"];
  if (error) return ["StopFailure", { error: error.data?.message ?? error.name }];
  // Esc before the first response, or the person has refused a tool.
  if (!response || (response.finish === "tool-calls" && !HEADLESS)) return ["Interrupt"];
  return ["Stop", { stop_hook_active: Boolean(blocked) }];
}

async function onIdle(session) {
  if (!session.running || session.arriving) return;
  // An error is followed by two of these, and is saved between them.
  if (session.error && session.response && !session.response.time.completed) return;
  session.running = false;
  const [name, fields] = endingOf(session);
  session.ending = hook(session, name, fields).then((answer) => {
    Object.assign(session, { ending: null, reason: answer.reason });
  });
  await session.ending;
  // A prompt that came meanwhile takes the reason along.
  if (session.running || HEADLESS || session.closing.signal.aborted) return;
  if (session.reason) return sendBack(session);
  const { prompt } = await hook(session, name, fields, { waits: true });
  if (prompt && !session.running && !session.ending) await send(session, prompt, "wake");
}

function sendBack(session) {
  const { reason } = session;
  Object.assign(session, { reason: null, blocked: true });
  return send(session, reason, "block");
}

// `opencode run` stops listening at the first idle, but waits for `dispose`.
async function finishHeadless(session) {
  session.unattended = true;
  await session.ending;
  while (session.reason) {
    const response = await sendBack(session);
    await onIdle(session);
    await session.ending;
    if (!response || session.error) process.exitCode = 1;
    if (session.error) tell(session, session.error.data?.message ?? session.error.name);
    const texts = response?.parts.filter((part) => part.type === "text") ?? [];
    if (process.argv.some((word) => /^(--format=)?json$/.test(word))) continue;
    for (const { text } of texts) writeSync(1, `${text.trim()}\n`);
  }
}

async function close(session) {
  sessions.delete(session.id);
  session.closing.abort();
  await hook(session, "SessionEnd");
}

async function onEvent({ event: { type, properties } }) {
  const id = properties.sessionID ?? properties.info?.id;
  const owner = sessions.get(topLevel(id));
  if (type === "permission.asked" && owner?.unattended) {
    // Nobody else is left to answer, and the run would wait for ever.
    const request = { path: { id, permissionID: properties.id }, body: { response: "reject" } };
    return owner.client.postSessionIdPermissionsPermissionId(request);
  }
  if (type === "permission.asked" && owner && !HEADLESS) {
    const command = properties.metadata?.command ?? properties.patterns?.[0];
    const call = { tool_name: properties.permission, tool_input: { command } };
    return hook(owner, "PermissionRequest", call);
  }
  if (type === "question.asked" && owner) {
    const call = { tool_name: "question", tool_input: { questions: properties.questions } };
    return hook(owner, "PermissionRequest", call);
  }
  const session = sessions.get(id);
  if (!session) return;
  if (type === "message.updated" && properties.info.role === "assistant") {
    Object.assign(session, { response: properties.info, error: properties.info.error });
  }
  if (type === "session.error") session.error = properties.error;
  if (type === "session.status" && properties.status.type === "idle") await onIdle(session);
  if (type === "session.deleted") await close(session);
}

async function afterTool({ sessionID }, output) {
  const session = sessions.get(sessionID);
  if (!session || !output || !existsSync(SETUP.bell)) return;
  const { context } = await hook(session, "PostToolUse");
  if (!context) return;
  const text = `<reviewstate_context>\n${context}\n</reviewstate_context>`;
  // An MCP tool's output is still to be cut at its end.
  if (Array.isArray(output.content)) output.content.unshift({ type: "text", text });
  else output.output += `\n\n${text}`;
}

function addServer(config) {
  if (!SETUP.mcp) return;
  const timeout = 1000 * SETUP.installed.mcp_seconds;
  const server = { type: "local", command: SETUP.mcp, timeout, ...config.mcp?.reviewstate };
  server.environment = { ...server.environment, REVIEWSTATE_SESSION_ARGUMENT: SESSION_ARGUMENT };
  config.mcp = { ...config.mcp, reviewstate: server };
}

export const Reviewstate = async ({ client, directory }) => ({
  config: quiet(addServer),
  event: quiet(onEvent),
  "chat.message": quiet(async ({ sessionID }, output) => {
    const session = await findSession(sessionID, client, directory);
    if (!session) return;
    session.arriving += 1;
    await quiet(onPrompt)(session, output);
    session.arriving -= 1;
  }),
  // One server and one environment serve all sessions, so each call has to name its own.
  "tool.execute.before": quiet(({ tool, sessionID }, { args }) => {
    if (tool.startsWith("reviewstate_")) args[SESSION_ARGUMENT] = topLevel(sessionID);
  }),
  "shell.env": quiet(({ sessionID }, { env }) => {
    if (sessionID) env.OPENCODE_SESSION_ID = topLevel(sessionID);
  }),
  "tool.execute.after": quiet(afterTool),
  dispose: quiet(async () => {
    const own = [...sessions.values()].filter((session) => session.client === client);
    if (HEADLESS) await Promise.all(own.map(quiet(finishHeadless)));
    await Promise.all(own.map(close));
  }),
});
