"use strict";
// Shared by both private pages. Whatever comes from a user is set with textContent, and so stays text.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

// Goes by most of a line's words. A browser goes by its first letter, which is wrong after a name such as "iPhone".
function directionOf(line) {
  const words = line.match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  if (!words.length) return null;
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

// Cuts a text into runs of lines that are all code between fences, or all in one direction. No character is dropped.
function runsOf(text) {
  const runs = [];
  let isInCode = false;
  for (const line of text.split(/(?<=\n)/)) {
    const isFence = /^\s*(```[^`]*|~~~.*\s*)$/.test(line);
    const last = runs.at(-1);
    const kind = isInCode || isFence ? "code" : (directionOf(line) ?? (last?.kind === "rtl" ? "rtl" : "ltr"));
    if (isFence) isInCode = !isInCode;
    if (last?.kind === kind) last.text += line;
    else runs.push({ kind, text: line });
  }
  return runs;
}

// Returns a heading and a block of text for each turn, and a note where something in it cannot be shown.
function turnElements(turns) {
  return turns.flatMap(([speaker, text, isCode, leftOut]) => {
    const block = text.trim() ? element("div", "", "text") : element("div", "(no text)", "text empty");
    for (const run of text.trim() ? (isCode ? [{ kind: "code", text }] : runsOf(text)) : []) {
      block.append(Object.assign(element("div", run.text, run.kind), { dir: run.kind === "rtl" ? "rtl" : "ltr" }));
    }
    return [element("h3", speaker), block, ...(leftOut ? [element("p", leftOut, "notice left-out")] : [])];
  });
}

// An apostrophe keeps a spreadsheet from running a note or a name as a formula.
const csvCell = (text) => (text ? `"${(/^\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"` : "");

// Downloads a sheet for `calibrate audit read`. Each of the rows is an id, a label and a note.
function saveSheet(name, reviewer, purpose, rows) {
  const ending = [csvCell(reviewer), new Date().toISOString(), purpose];
  const lines = rows.map(([id, label, note]) => `${[id, label ?? "", csvCell(note), ...ending].join(",")}\n`);
  const file = new Blob(["\ufeffid,label,note,reviewer,saved_at,sheet_purpose\n", ...lines], { type: "text/csv" });
  const download = `${name}.${reviewer.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")}.csv`;
  Object.assign(element("a"), { href: URL.createObjectURL(file), download }).click();
}
