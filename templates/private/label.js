// The labelling page: shows one item at a time, keeps the labels in the browser, and saves them as a CSV file.
const items = data.items;
const choices = [...document.querySelectorAll("[data-label]")];
const fresh = () => ({ position: 0, reviewer: "", labels: {}, notes: {} });
let work = fresh();
let isKept = true;

// Runs a step that uses the browser's storage, which may be turned off or full.
function withStorage(step) {
  try {
    step();
  } catch {
    isKept = false;
    byId("unkept").hidden = false;
  }
}

const restore = () => withStorage(() => (work = { ...fresh(), ...JSON.parse(localStorage.getItem(data.storage)) }));
const keep = () => withStorage(() => localStorage.setItem(data.storage, JSON.stringify(work)));
const current = () => items[work.position];
const firstUnlabelled = () => items.findIndex((item) => !work.labels[item.id]);

function show() {
  const item = current();
  const done = Object.keys(work.labels).length;
  const turns = item.notes ? [...item.turns, ["Notes of earlier reviewers", item.notes]] : item.turns;
  byId("exchange").replaceChildren(...turnElements(turns));
  byId("position").textContent = `Item ${counted(work.position + 1)} of ${counted(items.length)}`;
  byId("count").textContent = `${counted(done)} labelled, ${counted(items.length - done)} to go`;
  byId("progress").value = done;
  byId("finished").hidden = done < items.length;
  byId("note").value = work.notes[item.id] ?? "";
  byId("reviewer").value = work.reviewer;
  byId("back").ariaDisabled = work.position === 0;
  byId("next").ariaDisabled = work.position === items.length - 1;
  for (const choice of choices) choice.ariaPressed = choice.dataset.label === work.labels[item.id];
}

function goTo(position) {
  if (items[position]) work.position = position;
  keep();
  show();
  scrollTo(0, 0);
}

// After the last item come any that were skipped.
function giveLabel(label) {
  work.labels[current().id] = label;
  goTo(items[work.position + 1] ? work.position + 1 : firstUnlabelled());
}

// An apostrophe keeps a spreadsheet from running a note as a formula.
const csvCell = (text) => `"${(/^\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;

function save() {
  const rows = items.map(({ id }) => `${id},${work.labels[id] ?? ""},${work.notes[id] ? csvCell(work.notes[id]) : ""}\n`);
  const file = new Blob(["\ufeffid,label,note\n", ...rows], { type: "text/csv" });
  const reviewer = work.reviewer.trim().replace(/[^\p{L}\p{N}]+/gu, "-") || "labels";
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: `${data.name}.${reviewer}.csv` }).click();
}

function clearAll() {
  if (!confirm("Clear all labels and notes in this browser? Files that you have saved stay as they are.")) return;
  work = fresh();
  goTo(0);
}

const back = () => goTo(work.position - 1);
const next = () => goTo(work.position + 1);
const shortcuts = {
  f: () => giveLabel("FAIL"),
  p: () => giveLabel("PASS"),
  u: () => giveLabel("UNSURE"),
  n: () => byId("note").focus(),
  s: save,
  arrowleft: back,
  arrowright: next,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const action = shortcuts[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || action === back || action === next) action(); // a held key must not label unseen items
});
for (const choice of choices) choice.onclick = () => giveLabel(choice.dataset.label);
byId("back").onclick = back;
byId("next").onclick = next;
byId("save").onclick = save;
byId("clear").onclick = clearAll;
byId("unlabelled").onclick = () => goTo(firstUnlabelled());
byId("note").oninput = (event) => {
  work.notes[current().id] = event.target.value;
  keep();
};
byId("reviewer").oninput = (event) => {
  work.reviewer = event.target.value;
  keep();
};

// Another tab with this page has changed the labels. Taking them over keeps this tab from undoing that work.
addEventListener("storage", (event) => {
  if (event.key !== data.storage) return;
  const { position } = work;
  restore();
  work.position = position;
  show();
});
addEventListener("beforeunload", (event) => {
  if (!isKept && Object.keys(work.labels).length) event.preventDefault();
});

restore();
goTo(work.position);
