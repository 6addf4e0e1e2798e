// Live updates, comments on lines, and a few keys. All else works without this script.

const POLL_MILLISECONDS = 1000;
const LINES = ":scope > [data-n]";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isField = (element) => element?.matches("input, textarea, select");

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Unsent comments are kept in the browser, so that they survive a reload.

const form = one("#comments");
const storageKey = form && `drafts ${one("#change").dataset.drafts}`;
const loadDrafts = () => JSON.parse(localStorage.getItem(storageKey)) ?? { remark: "", lines: [] };

function changeDrafts(change) {
  const drafts = loadDrafts();
  change(drafts);
  if (drafts.remark || drafts.lines.length) localStorage.setItem(storageKey, JSON.stringify(drafts));
  else localStorage.removeItem(storageKey);
  showDraftCount();
}

function placeOf(line) {
  const path = line.closest(".file").dataset.path;
  return { path, line: Number(line.dataset.n), removed: line.tagName === "DEL" };
}

const isSamePlace = (a, b) => a.path === b.path && a.line === b.line && a.removed === b.removed;

function saveDraft(draft) {
  changeDrafts((drafts) => {
    drafts.lines = drafts.lines.filter((each) => !isSamePlace(each, draft));
    if (draft.text.trim()) drafts.lines.push(draft);
  });
}

function editorOf(draft, onClose) {
  const label = `Comment on ${draft.path} line ${draft.line}`;
  const text = make("textarea", { rows: 2, value: draft.text, placeholder: "Your comment" });
  text.setAttribute("aria-label", label);
  const discard = make("button", { type: "button", className: "quiet" }, "Discard");
  const state = make("span", { className: "faint small" }, "Not sent yet");
  const footer = make("p", { className: "split" }, state, discard);
  const editor = make("div", { className: "notes draft" }, text, footer);
  function close() {
    saveDraft({ ...draft, text: "" });
    editor.remove();
    onClose?.();
  }
  text.addEventListener("input", () => saveDraft({ ...draft, text: text.value }));
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key === "Escape") text.value.trim() ? onClose?.() : close();
  });
  discard.addEventListener("click", close);
  return editor;
}

function openEditor(line, text = "") {
  if (!line.nextElementSibling?.matches(".draft")) {
    const draft = { ...placeOf(line), code: line.textContent, text };
    line.after(editorOf(draft, () => line.parentElement.focus({ preventScroll: true })));
  }
  return one("textarea", line.nextElementSibling);
}

// A draft whose line is in another part, or has changed since, is shown beside the send button.
function restoreDrafts() {
  all(".draft").forEach((editor) => editor.remove());
  const lines = all("#change .lines > [data-n]");
  for (const draft of loadDrafts().lines) {
    const isItsLine = (line) => isSamePlace(placeOf(line), draft) && line.textContent === draft.code;
    const line = lines.find(isItsLine);
    if (line) {
      openEditor(line, draft.text);
      continue;
    }
    const editor = editorOf(draft);
    editor.prepend(make("code", { className: "faint" }, `${draft.path}:${draft.line}`));
    one("#draft-count").after(editor);
  }
  showDraftCount();
}

function showDraftCount() {
  const count = loadDrafts().lines.length;
  const lines = count === 1 ? "1 line has a comment" : `${count} lines have comments`;
  const hint = "Click a line's number to comment on it.";
  one("#draft-count").textContent = count ? `${lines} to send.` : hint;
  form.text.required = count === 0;
}

function moveCursor(lines, step) {
  const rows = all(LINES, lines);
  const current = one(".cursor", lines);
  const next = current ? rows[rows.indexOf(current) + step] : rows[0];
  if (!next) return false;
  current?.classList.remove("cursor");
  next.classList.add("cursor");
  next.scrollIntoView({ block: "nearest" });
  return true;
}

function onKeyInLines(event) {
  const lines = event.target;
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (step && moveCursor(lines, step)) event.preventDefault();
  if (event.key !== "Enter" && event.key !== "c") return;
  event.preventDefault();
  openEditor(one(".cursor", lines) ?? one(LINES, lines)).focus();
}

function setUpComments() {
  // They are dropped only once the server has taken them.
  if (new URLSearchParams(location.search).get("done") === "commented") {
    changeDrafts((drafts) => drafts.submitted && Object.assign(drafts, { remark: "", lines: [] }));
  }
  form.text.value = loadDrafts().remark;
  form.text.addEventListener("input", () => changeDrafts((d) => (d.remark = form.text.value)));
  form.addEventListener("submit", () => {
    form.comments.value = JSON.stringify(loadDrafts().lines);
    changeDrafts((drafts) => (drafts.submitted = true));
  });
  document.addEventListener("click", ({ target, clientX }) => {
    if (!target.matches("#change .lines > [data-n]")) return;
    const gutter = parseFloat(getComputedStyle(target).paddingLeft);
    if (clientX - target.getBoundingClientRect().left <= gutter) openEditor(target).focus();
  });
  document.addEventListener("keydown", (event) => {
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (isPlain && event.target.matches("#change .lines")) onKeyInLines(event);
  });
  restoreDrafts();
}

// Live updates: each part that is marked is replaced once the server's version of it differs.

const served = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));
let version = Number(document.body.dataset.version);

// A part is left alone while the person is typing or selecting in it.
function isInUse(part) {
  const selection = getSelection();
  if (!selection.isCollapsed && part.contains(selection.anchorNode)) return true;
  const isTyping = isField(document.activeElement) && part.contains(document.activeElement);
  const hasText = all("input", part).some((field) => field.value !== field.defaultValue);
  return hasText || (isTyping && document.hasFocus() && document.activeElement.matches("textarea"));
}

function replace(part, fresh) {
  const folds = new Map(all("details[id]", part).map((fold) => [fold.id, fold.open]));
  const focusable = () => all("a[href], button, input, summary, [tabindex]", part);
  const focused = document.activeElement;
  const position = focusable().indexOf(focused);
  served.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  for (const fold of all("details[id]", part)) fold.open = folds.get(fold.id) ?? fold.open;
  // The focus must not land on another item's button, where a key would then act.
  const isTheSame = (each) =>
    each.tagName === focused.tagName &&
    each.textContent === focused.textContent &&
    each.form?.action === focused.form?.action;
  const candidates = position < 0 ? [] : [focusable()[position], ...focusable()];
  candidates.find((each) => each && isTheSame(each))?.focus({ preventScroll: true });
  showCopyButtons();
  if (part.id === "change" && form) restoreDrafts();
}

// Resolves to whether every part is up to date.
async function refresh() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  let isCurrent = true;
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.innerHTML === served.get(part.id)) continue;
    if (isInUse(part)) isCurrent = false;
    else replace(part, fresh);
  }
  return isCurrent;
}

function showWaiting(count) {
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  Object.assign(one("#waiting"), { textContent: count, hidden: !count });
}

async function poll() {
  try {
    const pulse = await (await fetch("/pulse")).json();
    if (pulse.version) showWaiting(pulse.waiting);
    const isStale = pulse.version !== version && served.size && !document.hidden;
    if (isStale && (await refresh())) version = pulse.version;
    setTimeout(poll, POLL_MILLISECONDS);
  } catch {
    // A new run has a new token, so asking again would not help.
    one("#offline").hidden = false;
  }
}

function showCopyButtons() {
  all("[data-copy]").forEach((button) => (button.hidden = !navigator.clipboard));
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || isField(event.target) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  one("input[type=search]").focus();
});

// A second click would send the same mail, or run the same review, twice.
document.addEventListener("submit", ({ target, submitter }) => {
  if (target.method === "post" && submitter) submitter.disabled = true;
});
addEventListener("pageshow", () => all("button").forEach((button) => (button.disabled = false)));

if (form) setUpComments();
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}
showCopyButtons();
setTimeout(poll, POLL_MILLISECONDS);
