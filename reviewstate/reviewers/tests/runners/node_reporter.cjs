// A reporter for `node --test`, which writes the records that `probed.py` reads.
const path = require("path");

module.exports = async function* (events) {
  const line = (record) => `${JSON.stringify({ runner: "node", ...record })}\n`;
  const names = [];
  yield line({ start: true });
  for await (const { type, data } of events) {
    if (type === "test:start") names[data.nesting] = data.name;
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const isSuite = data.details?.type === "suite";
    // A suite fails along with its tests.
    if (error?.failureType === "subtestsFailed" || (isSuite && !error)) continue;
    const file = (data.file ?? "").replace(/^file:\/\//, "");
    // A file that has no tests, or cannot load, is reported as a test with its name.
    const isFile = data.nesting === 0 && path.resolve(data.name) === file;
    if (isFile && !error) continue;
    const title = isFile ? [] : [...names.slice(0, data.nesting), data.name];
    const isSkipped = data.skip !== undefined || data.todo !== undefined;
    const cause = error?.cause ?? error;
    yield line({
      id: [path.relative(process.cwd(), file), ...title].join(" > "),
      name: data.name,
      file,
      status: isSkipped ? "skipped" : error ? "failed" : "passed",
      message: error ? String(cause?.stack ?? cause) : "",
      is_load: isFile,
    });
  }
  yield line({ end: true, complete: true });
};
