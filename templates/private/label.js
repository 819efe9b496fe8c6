// The labelling page: shows one item at a time, keeps the labels in the browser, and saves them as a CSV file.
const SHORTEST_LOOK = 350; // milliseconds; a label that comes sooner after the last one is the second half of a double tap
const items = data.items;
const choices = [...document.querySelectorAll("[data-label]")];
const fresh = () => ({ position: 0, labels: {}, notes: {} });
let reviewer = "";
let work = fresh();
let given = []; // the labels of this sitting, each with its item's position and the label that it replaced
let movedOnAt = -Infinity;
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

// Each name has its own progress, so that no reviewer sees another's labels.
const storageKey = () => data.storage + reviewer.normalize("NFKC").toLowerCase();
const keep = () => withStorage(() => localStorage.setItem(storageKey(), JSON.stringify({ ...work, reviewer })));

function restore() {
  work = fresh();
  withStorage(() => Object.assign(work, JSON.parse(localStorage.getItem(storageKey()))));
}

function showWork(isShown) {
  byId("start").hidden = isShown;
  for (const part of document.querySelectorAll(".own")) part.hidden = !isShown;
}

// The controls cover the end of a long exchange, which is where the reply is.
function hintAtRest() {
  byId("below").hidden = document.documentElement.scrollHeight - scrollY - innerHeight < 24;
}

function askForName() {
  if (!isKept && Object.keys(work.labels).length && !confirm("Labels that you have not saved will be lost.")) return;
  [reviewer, work, given] = ["", fresh(), []];
  withStorage(() => {
    const kept = Object.keys(localStorage).filter((key) => key.startsWith(data.storage));
    const names = kept.map((key) => JSON.parse(localStorage.getItem(key)).reviewer).sort();
    byId("known").textContent = names.length ? `This browser has the progress of: ${names.join(", ")}.` : "";
  });
  showWork(false);
  byId("start").reset();
  byId("reviewer").focus();
}

function start(event) {
  event.preventDefault();
  reviewer = byId("reviewer").value.trim().replace(/\s+/g, " ");
  restore();
  byId("name").textContent = reviewer;
  showWork(true);
  goTo(work.position);
  byId("position").focus();
}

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
  const last = given.at(-1);
  byId("last").textContent = last ? `Last label: ${last.label}, for item ${counted(last.position + 1)}` : "";
  byId("undo").ariaDisabled = !last;
  byId("back").ariaDisabled = work.position === 0;
  byId("next").ariaDisabled = work.position === items.length - 1;
  for (const choice of choices) choice.ariaPressed = choice.dataset.label === work.labels[item.id];
}

function goTo(position) {
  if (items[position]) work.position = position;
  movedOnAt = -Infinity;
  keep();
  show();
  scrollTo(0, 0);
  hintAtRest();
}

// After the last item come any that were skipped.
function giveLabel(label) {
  if (performance.now() - movedOnAt < SHORTEST_LOOK) return;
  const { position } = work;
  given.push({ position, label, replaced: work.labels[current().id] });
  work.labels[current().id] = label;
  goTo(items[position + 1] ? position + 1 : firstUnlabelled());
  movedOnAt = performance.now();
}

function undo() {
  if (!given.length) return;
  const { position, replaced } = given.pop();
  if (replaced) work.labels[items[position].id] = replaced;
  else delete work.labels[items[position].id];
  goTo(position);
}

function save() {
  const rows = items.map(({ id }) => [id, work.labels[id], work.notes[id]]);
  saveSheet(data.name, reviewer, data.purpose, rows);
}

function clearAll() {
  if (!confirm("Clear all your labels and notes in this browser? Files that you have saved stay as they are.")) return;
  [work, given] = [fresh(), []];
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
  z: undo,
  arrowleft: back,
  arrowright: next,
};

document.addEventListener("keydown", (event) => {
  if (!reviewer || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const action = shortcuts[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || action === back || action === next) action(); // a held key must not label unseen items
});
for (const choice of choices) {
  choice.onclick = (event) => {
    if (event.detail < 2) giveLabel(choice.dataset.label); // a slow double click is known by its count
    byId("position").focus({ preventScroll: true }); // or else Space and Enter would press this button again
  };
}
byId("start").onsubmit = start;
byId("leave").onclick = askForName;
byId("undo").onclick = undo;
byId("back").onclick = back;
byId("next").onclick = next;
byId("save").onclick = save;
byId("clear").onclick = clearAll;
byId("unlabelled").onclick = () => goTo(firstUnlabelled());
byId("note").oninput = (event) => {
  work.notes[current().id] = event.target.value;
  keep();
};

// Another tab with this page has changed the labels. Taking them over keeps this tab from undoing that work.
addEventListener("storage", (event) => {
  if (!reviewer || event.key !== storageKey()) return;
  const { position } = work;
  restore();
  work.position = position;
  show();
});
for (const name of ["scroll", "resize"]) addEventListener(name, hintAtRest);
addEventListener("beforeunload", (event) => {
  if (!isKept && Object.keys(work.labels).length) event.preventDefault();
});

askForName();
