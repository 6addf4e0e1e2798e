"""A scripted stand-in for the Anthropic, OpenAI (Responses and Chat Completions) and Gemini APIs.

Each agent request (one that offers tools) takes the next step of the script:
    {"text": "..."}                 answer and end the turn
    {"tool": name, "args": {...}}   call a tool
    {"status": 400}                 fail the request
A step may be a function from the request's text to one of these, and may add "delay": seconds.
It may also add "tokens": the input, cache reads, cache writes, output and reasoning to report,
none of which includes another.
Side requests (titles, summaries) take no step.
"""

import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic(step, n, body):
    if "tool" in step:
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["args"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    fresh, read, written, output, reasoning = step.get("tokens", (10, 0, 0, 5, 0))
    usage = {
        "input_tokens": fresh,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": output + reasoning,
    }
    return [
        {
            "type": "message_start",
            "message": {
                "id": f"msg_{n}",
                "type": "message",
                "role": "assistant",
                "model": body["model"],
                "content": [],
                "usage": usage,
            },
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "usage": usage,
            "delta": {"stop_reason": "tool_use" if "tool" in step else "end_turn"},
        },
        {"type": "message_stop"},
    ]


def openai(step, n, body):
    if "tool" not in step:
        item = {
            "type": "message",
            "id": f"msg_{n}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step["text"]}],
        }
    elif isinstance(step["args"], str):  # free-form tool, such as apply_patch
        item = {
            "type": "custom_tool_call",
            "call_id": f"call_{n}",
            "name": step["tool"],
            "input": step["args"],
        }
    else:
        item = {
            "type": "function_call",
            "call_id": f"call_{n}",
            "name": step["tool"],
            "arguments": json.dumps(step["args"]),
        }
    if "namespace" in step:
        item["namespace"] = step["namespace"]
    fresh, read, written, output, reasoning = step.get("tokens", (10, 0, 0, 5, 0))
    usage = {
        "input_tokens": fresh + read + written,
        "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "output_tokens": output + reasoning,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": fresh + read + written + output + reasoning,
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{n}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}},
    ]


def chat(step, n, body):
    said = {"role": "assistant", "content": step.get("text")}
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["args"])}
        call = {"index": 0, "id": f"call_{n}", "type": "function", "function": function}
        said["tool_calls"] = [call]
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool" in step else "stop"}
    choice["delta" if body.get("stream") else "message"] = said
    fresh, read, written, output, reasoning = step.get("tokens", (10, 0, 0, 5, 0))
    usage = {
        "prompt_tokens": fresh + read + written,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
        "completion_tokens": output + reasoning,
        "completion_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": fresh + read + written + output + reasoning,
    }
    kind = "chat.completion.chunk" if body.get("stream") else "chat.completion"
    answer = {
        "id": f"chat_{n}",
        "object": kind,
        "model": body["model"],
        "created": int(time.time()),
    }
    return [answer | {"choices": [choice], "usage": usage}]


def gemini(step, n, body):
    part = (
        {"functionCall": {"name": step["tool"], "args": step["args"]}}
        if "tool" in step
        else {"text": step["text"]}
    )
    tokens = len(json.dumps(body)) // 4  # Gemini compresses only if that looks like a saving
    fresh, read, _, output, reasoning = step.get("tokens", (tokens, 0, 0, 5, 0))
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {
                "promptTokenCount": fresh + read,
                "cachedContentTokenCount": read,
                "candidatesTokenCount": output,
                "thoughtsTokenCount": reasoning,
                "totalTokenCount": fresh + read + output + reasoning,
            },
        }
    ]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path = self.path.split("?")[0]
        if path.endswith(("count_tokens", "countTokens")):
            return self.reply(200, {"input_tokens": 10, "totalTokens": 10})
        dialect = (
            anthropic
            if path.endswith("/messages")
            else openai
            if path.endswith("/responses")
            else chat
            if path.endswith("/chat/completions")
            else gemini
            if "enerateContent" in path
            else None
        )
        if dialect is None:
            return self.reply(404, {})
        n, step = self.server.take(path, body)
        self.server.headers.append(str(self.headers))
        time.sleep(step.get("delay", 0))
        if "status" in step:
            return self.reply(
                step["status"],
                {
                    "type": "error",
                    "error": {
                        "type": "invalid_request_error",
                        "code": step["status"],
                        "message": "scripted failure",
                    },
                },
            )
        events = dialect(step, n, body)
        if path.endswith(":generateContent") or (dialect is chat and not body.get("stream")):
            return self.reply(200, events[0])
        return self.reply(
            200,
            "".join(
                (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
                for e in events
            )
            + "data: [DONE]\n\n" * (dialect is chat),
            "text/event-stream",
        )

    def do_GET(self):
        self.reply(404, {})

    def reply(self, status, data, kind="application/json"):
        data = (data if isinstance(data, str) else json.dumps(data)).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:  # the client was interrupted
            pass

    def log_message(self, *args):
        pass


class MockModel(ThreadingHTTPServer):
    """Serves on a free loopback port and appends every model request to `log`."""

    def __init__(self, log):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.log = [], log
        self.headers = []
        self.count, self.lock = itertools.count(1), threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take(self, path, body):
        tools = list(body.get("tools") or [])
        if isinstance(body.get("input"), list):  # where Codex offers its default model the tools
            for item in body["input"]:
                tools += item.get("tools", [])
        wants_title = "title" in json.dumps(
            body.get("text", {}).get("format")
        )  # Codex names the thread
        is_agent = any(t.get("functionDeclarations", True) for t in tools) and not wants_title
        with self.lock, open(self.log, "a") as log:
            n = next(self.count)
            step = self.script.pop(0) if is_agent and self.script else {"text": f"Mock answer {n}."}
            step = step(json.dumps(body)) if callable(step) else step
            print(
                json.dumps(
                    {
                        "n": n,
                        "time": time.time(),
                        "path": path,
                        "agent": is_agent,
                        "step": step,
                        "body": body,
                    }
                ),
                file=log,
            )
        return n, step
