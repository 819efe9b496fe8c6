// The list of errors: filters the cases, and draws them a few at a time so that thousands stay quick.
const CASES_AT_ONCE = 50;
const FILTERS = ["judge", "kind", "slice", "task", "dataset", "search", "right", "wrong"];
let matching = [];
const relabelled = new Map(); // the new label of each case that was given one
let isSaved = true;

function searchText(entry) {
  const said = entry.verdicts.flatMap((verdict) => [verdict.note, verdict.answer]);
  return (entry.searchText ??= [entry.id, ...entry.turns.map(([, text]) => text), ...said].join("\n").toLowerCase());
}

// Returns the verdicts that put a case on the list, under the chosen judge and kind of error.
function reasons(entry, { judge, kind }) {
  const own = entry.verdicts.filter((verdict) => !judge || verdict.judge === judge);
  if (kind === "judges differ") return entry.differ ? own : [];
  return own.filter((verdict) => (kind ? verdict.mistake === kind : verdict.mistake || !entry.label));
}

function isRightAndWrong(entry, { right, wrong }) {
  const said = (judge) => entry.verdicts.find((verdict) => verdict.judge === judge);
  return (!right || (entry.label && said(right)?.outcome === entry.label)) && (!wrong || said(wrong)?.mistake);
}

function applyFilters() {
  const chosen = Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  const words = chosen.search.toLowerCase().split(/\s+/).filter(Boolean);
  matching = data.cases
    .filter((entry) => !chosen.slice || entry.slices.includes(chosen.slice))
    .filter((entry) => ["task", "dataset"].every((name) => !chosen[name] || entry[name] === chosen[name]))
    .filter((entry) => isRightAndWrong(entry, chosen))
    .filter((entry) => words.every((word) => searchText(entry).includes(word)))
    .map((entry) => ({ entry, confidences: reasons(entry, chosen).map((verdict) => verdict.confidence) }))
    .filter(({ confidences }) => confidences.length)
    .sort((a, b) => Math.max(...b.confidences) - Math.max(...a.confidences))
    .map(({ entry }) => entry);
  byId("count").textContent = `${counted(matching.length)} of ${counted(data.cases.length)} cases match.`;
  byId("cases").replaceChildren();
  showMore();
}

function verdictTable(entry) {
  const table = element("table");
  const headings = ["Judge", "Verdict", "Score", "Error"].map((name) => element("th", name));
  table.createTHead().insertRow().append(...headings);
  const body = table.createTBody();
  for (const { judge, outcome, score, mistake } of entry.verdicts) {
    const cells = [outcome, score?.toFixed(3) ?? "none", mistake ?? "none"].map((text) => element("td", text));
    const row = Object.assign(body.insertRow(), { className: mistake ? "wrong" : "" });
    row.append(Object.assign(element("th", judge), { scope: "row" }), ...cells);
  }
  return table;
}

// Offers the labels that an audit's item does not have. Pressing a chosen one again takes it back.
function relabelling(entry) {
  const buttons = ["FAIL", "PASS"].filter((label) => label !== entry.label).map((label) => {
    const button = Object.assign(element("button", `Relabel as ${label}`), { type: "button", value: label });
    button.onclick = (event) => {
      if (event.detail > 1) return; // a double click would take back what it has just given
      if (relabelled.get(entry) === label) relabelled.delete(entry);
      else relabelled.set(entry, label);
      isSaved = false;
      show();
    };
    return button;
  });
  const state = element("span", "", "muted");
  function show() {
    state.textContent = relabelled.has(entry) ? "Relabelled. Save the sheet at the top of the page." : "";
    for (const button of buttons) button.ariaPressed = relabelled.get(entry) === button.value;
    showRelabelled();
  }
  show();
  const row = element("div", "", "row relabel");
  row.append(...buttons, state);
  return row;
}

function showRelabelled() {
  byId("relabelled").textContent = `${counted(relabelled.size)} relabelled${isSaved ? "" : ", not yet saved"}`;
  byId("save").ariaDisabled = !relabelled.size;
}

// Each data set is an audit of its own, and so gets a sheet of its own.
function save() {
  for (const dataset of new Set([...relabelled.keys()].map((entry) => entry.dataset))) {
    const rows = [...relabelled].filter(([entry]) => entry.dataset === dataset);
    const reviewer = byId("reviewer").value.trim() || "unnamed";
    saveSheet(`${dataset}.settling`, reviewer, "relabel", rows.map(([entry, label]) => [entry.sheetId, label]));
  }
  isSaved = true;
  showRelabelled();
}

function caseElement(entry) {
  const task = data.tasks[entry.task];
  const meaning = { FAIL: task.fails, PASS: task.passes }[entry.label];
  const said = entry.verdicts.flatMap(({ judge, note, answer }) => [
    [`What ${judge} answered`, answer],
    [`Note from ${judge}`, note],
  ]);
  const article = element("article");
  article.append(
    element("h2", `${task.question} ${meaning ? `Labelled ${entry.label}: one of the ${meaning}.` : "No label."}`),
    element("p", [`Item ${entry.id} of ${entry.dataset}`, ...entry.slices].join(" · "), "muted"),
    verdictTable(entry),
    ...turnElements([...entry.turns, ...said.filter(([, text]) => text)]),
    ...(entry.sheetId ? [relabelling(entry)] : []),
  );
  for (const block of article.querySelectorAll(".text")) block.tabIndex = 0; // a long one scrolls
  return article;
}

function showMore() {
  const shown = byId("cases").childElementCount;
  const added = matching.slice(shown, shown + CASES_AT_ONCE).map(caseElement);
  byId("cases").append(...added);
  byId("more").hidden = shown + added.length === matching.length;
  return added;
}

for (const id of FILTERS) byId(id).oninput = applyFilters;
byId("more").onclick = () => Object.assign(showMore()[0], { tabIndex: -1 }).focus();
byId("relabelling").hidden = !data.cases.some((entry) => entry.sheetId);
byId("save").onclick = save;
addEventListener("beforeunload", (event) => {
  if (!isSaved && relabelled.size) event.preventDefault();
});
addEventListener("pageshow", applyFilters); // by then the browser has put back the choices from before a reload
