// Passes Pi's events to `reviewstate hook`. `reviewstate install` overwrites this file.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const SETUP = {};
const SECONDS = { SessionStart: 60, UserPromptSubmit: 60, Stop: 900, SessionEnd: 3 };
const USUAL_SECONDS = 10;
// As a plain terminal sends the key, and as the Kitty protocol does.
const ESCAPE = /^\x1b(\[27(;\d+(:1)?)?u)?$/;

// Resolves to what the hook printed. Rejects if it fails, or as soon as `signal` aborts.
function run(payload, signal, ...options) {
  const [program, ...args] = [...SETUP.hook, ...options];
  const output = new Promise((resolve, reject) => {
    const stdio = ["pipe", "pipe", "ignore"];
    // Unlike SIGTERM, SIGINT lets a hook end the reviewers that it started.
    const child = spawn(program, args, { stdio, signal, killSignal: "SIGINT" });
    let printed = "";
    child.on("error", reject);
    child.on("close", (code) => (code === 0 ? resolve(printed) : reject(new Error("it crashed"))));
    child.stdout.on("error", reject);
    child.stdout.setEncoding("utf8").on("data", (text) => (printed += text));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
  return output.then((printed) => JSON.parse(printed || "{}"));
}

function payloadOf(name, ctx) {
  return {
    hook_event_name: name,
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    model: ctx.model?.id,
  };
}

function tell(ctx, text) {
  if (ctx.hasUI) ctx.ui.notify(text, "warning");
  else console.error(text);
}

function textOf(message) {
  const content = message?.content ?? "";
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function note(content, display = true) {
  return { customType: "reviewstate", content, display };
}

export default function (pi) {
  const alive = new AbortController();
  // Whether reviewstate takes a run to be under way.
  let busy = false;
  let blocked = false;
  let waiter;
  let lastResponse;

  function on(name, handler) {
    pi.on(name, (event, ctx) => handler(event, ctx).catch(() => undefined));
  }

  async function hook(name, ctx, fields = {}, cancelled = alive.signal) {
    const timeout = AbortSignal.timeout((SECONDS[name] ?? USUAL_SECONDS) * 1000);
    const payload = { ...payloadOf(name, ctx), ...fields };
    const output = await run(payload, AbortSignal.any([timeout, cancelled])).catch((error) => ({
      systemMessage: `[reviewstate] The ${name} hook did not finish: ${error.message}`,
    }));
    if (output.systemMessage) tell(ctx, output.systemMessage);
    return { block: output.reason, context: output.hookSpecificOutput?.additionalContext };
  }

  async function begin(ctx, prompt, injected) {
    waiter?.abort();
    busy = true;
    blocked = false;
    lastResponse = undefined;
    const { context } = await hook("UserPromptSubmit", ctx, { prompt, injected });
    return context;
  }

  async function stop(ctx) {
    // Pi has no signal for an abort at this point, and would sit out a long review.
    const escape = new AbortController();
    const stopListening = ctx.ui.onTerminalInput((keys) => {
      if (ESCAPE.test(keys)) escape.abort();
    });
    const fields = { stop_hook_active: blocked, last_assistant_message: textOf(lastResponse) };
    const cancelled = AbortSignal.any([escape.signal, alive.signal]);
    const { block } = await hook("Stop", ctx, fields, cancelled).finally(stopListening);
    blocked = Boolean(block);
    busy = blocked || escape.signal.aborted;
    return block;
  }

  async function wakeOnMail(ctx) {
    if (busy || ctx.mode !== "tui") return;
    waiter = new AbortController();
    const signal = AbortSignal.any([waiter.signal, alive.signal]);
    const { prompt } = await run(payloadOf("Stop", ctx), signal, "--wait");
    if (!prompt) return;
    // A compaction is waited out. A run that begins meanwhile gets the mail anyway.
    while (!ctx.isIdle()) await sleep(250, null, { signal });
    pi.sendMessage(note(prompt, false), { triggerTurn: true });
  }

  function offerTools(ctx) {
    // Without its built-in MCP support, Pi would report the server as an error.
    const hasMcp = pi.getCommands().some((each) => each.sourceInfo?.path === "builtin:mcp");
    if (!SETUP.mcp || !hasMcp) return;
    const [command, ...args] = SETUP.mcp;
    const env = { REVIEWSTATE_SESSION: ctx.sessionManager.getSessionId() };
    const timeout = SETUP.installed.mcp_seconds;
    pi.registerMcpServer("reviewstate", { command, args, env, timeout, exposure: "direct" });
  }

  on("session_start", async ({ reason }, ctx) => {
    const source = reason === "new" ? "clear" : reason;
    const { context } = await hook("SessionStart", ctx, { source });
    if (context) pi.sendMessage(note(context, false), { deliverAs: "nextTurn" });
    wakeOnMail(ctx).catch(() => {});
    offerTools(ctx);
  });

  on("session_compact", async (_, ctx) => {
    const { context } = await hook("SessionStart", ctx);
    if (context) pi.sendMessage(note(context, false), { triggerTurn: false });
  });

  on("before_agent_start", async (event, ctx) => {
    const injected = event.messageType === "custom";
    const context = await begin(ctx, event.prompt ?? textOf(event.message), injected);
    if (context) return { message: note(context) };
  });

  // What was typed during a review, or another extension, takes the run on past its stop.
  on("message_start", async ({ message }, ctx) => {
    if (busy || !["user", "assistant"].includes(message.role)) return;
    const typed = message.role === "user";
    const context = await begin(ctx, typed ? textOf(message) : "", !typed);
    if (context) pi.sendMessage(note(context), { deliverAs: "steer" });
  });

  on("tool_result", async (_, ctx) => {
    if (!existsSync(SETUP.bell)) return;
    const { context } = await hook("PostToolUse", ctx);
    // Steering would hand over only one message with each request.
    if (context) pi.sendMessage(note(context), { triggerTurn: false });
  });

  on("agent_end", async ({ messages }) => {
    lastResponse = messages.findLast((message) => message.role === "assistant");
  });

  on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "completed") return;
    const block = await stop(ctx);
    if (!block) return;
    const reason = { type: "custom_message", ...note(block) };
    return { entries: [...event.entries, reason], continue: true };
  });

  on("agent_settled", async (event, ctx) => {
    if (busy) {
      busy = false;
      const failed = !event.aborted && lastResponse?.stopReason === "error";
      if (failed) await hook("StopFailure", ctx, { error: lastResponse.errorMessage });
      else await hook("Interrupt", ctx);
    }
    wakeOnMail(ctx).catch(() => {});
  });

  on("session_shutdown", async (event, ctx) => {
    alive.abort();
    // After a reload, the session goes on with a new copy of this extension.
    if (event.reason !== "reload") await hook("SessionEnd", ctx, {}, new AbortController().signal);
  });
}
