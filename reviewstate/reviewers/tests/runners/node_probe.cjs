// Loaded into every Node that a test command starts. It has vitest, jest and `node --test` write
// their results into the directory that REVIEWSTATE_RESULTS names, and leaves all else alone.
const fs = require("fs");
const path = require("path");

function takeDirectory() {
  const directory = process.env.REVIEWSTATE_RESULTS;
  // So that the runner's workers, and a runner that a test starts, write nothing.
  delete process.env.REVIEWSTATE_RESULTS;
  const plan = JSON.parse(fs.readFileSync(path.join(directory, "plan.json"), "utf8"));
  const number = String(fs.readdirSync(directory).length).padStart(4, "0");
  return { plan, stem: path.join(directory, `${number}-${process.pid}`) };
}

function has(args, option) {
  return args.some((word) => word === option || word.startsWith(`${option}=`));
}

function probeVitest() {
  const { plan, stem } = takeDirectory();
  if (!has(process.argv, "--reporter")) process.argv.push("--reporter=default");
  process.argv.push(...(plan.files ?? []), "--reporter=json", `--outputFile.json=${stem}.vitest`);
}

function probeJest() {
  const { plan, stem } = takeDirectory();
  // The files go first, since an option at the end might take them for its values.
  const patterns = (plan.files ?? []).map((file) => file.replace(/[^\w/]/g, "\\$&"));
  process.argv.splice(2, 0, ...patterns);
  process.argv.push("--json", `--outputFile=${stem}.jest`);
}

// Node has read its reporters by now, so it is started again with one more.
function probeNodeTest() {
  const { stem } = takeDirectory();
  const given = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? "").split(" ")];
  const added = [];
  if (!has(given, "--test-reporter")) added.push("--test-reporter=spec");
  if (!has(given, "--test-reporter-destination")) added.push("--test-reporter-destination=stdout");
  added.push(`--test-reporter=${path.join(__dirname, "node_reporter.cjs")}`);
  added.push(`--test-reporter-destination=${stem}.jsonl`);
  const args = [...process.execArgv, ...added, ...process.argv.slice(1)];
  const done = require("child_process").spawnSync(process.execPath, args, { stdio: "inherit" });
  process.exit(done.status ?? 1);
}

try {
  if (process.env.REVIEWSTATE_RESULTS) {
    const program = path.basename(process.argv[1] ?? "").replace(/\.[cm]?js$/, "");
    const writesReport = process.argv.some((word) => /^--output-?file/i.test(word));
    if (program === "vitest" && !writesReport) probeVitest();
    if (program === "jest" && !writesReport) probeJest();
    const hasReporters = process.allowedNodeEnvironmentFlags.has("--test-reporter");
    if (process.execArgv.includes("--test") && hasReporters) probeNodeTest();
  }
} catch {
  // The command must run all the same, and its exit code then decides.
}
