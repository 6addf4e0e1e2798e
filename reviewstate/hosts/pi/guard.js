// Keeps a reviewer's tools inside its working directory, which holds no links.
import { resolve, sep } from "node:path";

export default function (pi) {
  // The run starts with no tools, so it has none if this file is not loaded.
  pi.on("session_start", () => pi.setActiveTools(["read", "grep", "find", "ls"]));

  pi.on("tool_call", ({ input }, ctx) => {
    // Once it is absolute, Pi gives no meaning to a leading `~`, `@` or `file:`.
    input.path = resolve(ctx.cwd, input.path || ".");
    if (!(input.path + sep).startsWith(ctx.cwd + sep)) {
      return { block: true, reason: "Only the files in the working directory can be read." };
    }
  });
}
