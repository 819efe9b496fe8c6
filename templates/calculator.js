// The range of the true rate, as calibrate/stats/prevalence.py computes it. The page is whole without this script.
"use strict";

const Z = 1.959963984540054;
const FEWEST_OF_A_CLASS = 10;
const ODDS_FACTOR = 8;

function wilson(hits, n) {
  const p = hits / n;
  const scale = 1 + (Z * Z) / n;
  const centre = (p + (Z * Z) / (2 * n)) / scale;
  const half = (Z * Math.sqrt((p * (1 - p)) / n + (Z * Z) / (4 * n * n))) / scale;
  return { value: p, low: p === 0 ? 0 : centre - half, high: p === 1 ? 1 : centre + half };
}

function widened({ value, low, high }) {
  const scaled = (share, factor) => (share * factor) / (share * factor + 1 - share);
  return { value, low: scaled(low, 1 / ODDS_FACTOR), high: scaled(high, ODDS_FACTOR) };
}

// The first true rate from `start` to `end` that could give the flag rate, or null.
function firstFit(q, s, e, start, end) {
  const misfit = (t) => {
    const gap = q.value - t * s.value - (1 - t) * e.value;
    const tooMany = gap > Math.hypot(q.value - q.low, t * (s.high - s.value), (1 - t) * (e.high - e.value));
    const tooFew = -gap > Math.hypot(q.high - q.value, t * (s.value - s.low), (1 - t) * (e.value - e.low));
    return tooMany - tooFew;
  };
  const side = misfit(start);
  if (!side) return start;
  if (misfit(end) === side) return null;
  for (let step = 0; step < 50; step++) {
    const middle = (start + end) / 2;
    [start, end] = misfit(middle) === side ? [middle, end] : [start, middle];
  }
  return (start + end) / 2;
}

// `q` is the flag rate, `s` the sensitivity and `e` the rate of false alarms. `size` counts independent items.
function trueRange(q, s, e) {
  const declined = (status) => ({ status, low: null, high: null });
  if (!s || !e || Math.min(s.size, e.size) < FEWEST_OF_A_CLASS) return declined("uninformative");
  if (s.value - e.value - Math.hypot(s.value - s.low, e.high - e.value) <= 0) return declined("uninformative");
  const [low, high] = [0, 1].map((start) => firstFit(q, widened(s), widened(e), start, 1 - start));
  if (low === null || high === null) {
    return q.value > s.value ? declined("does_not_fit") : { status: "range", low: 0, high: q.high };
  }
  return { status: "range", low: Math.min(low, q.low), high: Math.max(high, q.high) };
}

function percent(share) {
  const points = 100 * share;
  const text = `${(points % 1 === 0.25 ? points - 0.01 : points).toFixed(1)}%`; // Python rounds this tie down
  if (text === "0.0%" && share > 0) return "<0.1%";
  return text === "100.0%" && share < 1 ? ">99.9%" : text;
}

// Fills in the page's `wordings`, as `answer` does in site_builder/sentences/calculator.py.
function answerInWords(flagged, total, s, e, wordings) {
  const q = wilson(flagged, total);
  const { status, ...shares } = trueRange(q, s, e);
  const count = (share) => Math.round(share * total).toLocaleString("en-US");
  const values = { found: "failed", total: count(1) };
  for (const [name, share] of Object.entries({ ...shares, flagged: q.value })) {
    values[name] = percent(share);
    values[`${name}_count`] = count(share);
  }
  const text = `${wordings.flag_rate} ${wordings[status].sentence} ${wordings[status].as_counts}`;
  return text.trim().replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

// Shows the answer to the form's inputs, and the commands that go with them.
function update(form) {
  const { judge, flagged, total, result } = form.elements;
  const [hits, n, chosen] = [flagged.valueAsNumber, total.valueAsNumber, judge.selectedOptions[0]];
  const isValid = Number.isSafeInteger(hits) && Number.isSafeInteger(n) && hits >= 0 && n >= Math.max(hits, 1);
  const numbers = chosen.dataset.rates.trim().split(" ").map(Number);
  const figure = (at) => {
    const [value, low, high, size] = numbers.slice(at);
    return numbers.length === 8 && { value, low, high, size };
  };
  result.value = isValid
    ? answerInWords(hits, n, figure(0), figure(4), JSON.parse(form.dataset.wordings))
    : "Enter two whole numbers, the first no larger than the second.";
  form.querySelector(".given").textContent = chosen.text;
  form.querySelector(".narrow").innerHTML = chosen.dataset.narrow; // escaped by the site builder
  form.querySelector(".same code").textContent = `${chosen.dataset.correct} --flagged ${hits} --total ${n}`;
  form.querySelector(".same").hidden = !isValid;
}

for (const form of document.querySelectorAll("form.calculator")) {
  form.addEventListener("input", () => update(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  // After Back, the browser refills the fields once this script has run, and sends no input event.
  window.addEventListener("pageshow", () => setTimeout(update, 0, form));
  form.querySelector("fieldset").hidden = false;
  update(form);
}
