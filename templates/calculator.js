// The corrected rate, as calibrate/stats/prevalence.py computes it. The page is whole without this script.
"use strict";

const Z = 1.959963984540054;
const FEWEST_OF_A_CLASS = 10;

function wilson(hits, n) {
  const p = hits / n;
  const scale = 1 + (Z * Z) / n;
  const centre = (p + (Z * Z) / (2 * n)) / scale;
  const half = (Z * Math.sqrt((p * (1 - p)) / n + (Z * Z) / (4 * n * n))) / scale;
  return { value: p, low: p === 0 ? 0 : centre - half, high: p === 1 ? 1 : centre + half };
}

function crossing(falling) {
  if (falling(0) <= 0) return 0;
  if (falling(1) >= 0) return 1;
  let [left, right] = [0, 1];
  for (let step = 0; step < 50; step++) {
    const middle = (left + right) / 2;
    [left, right] = falling(middle) > 0 ? [middle, right] : [left, middle];
  }
  return (left + right) / 2;
}

// `q` is the flag rate, `s` the sensitivity and `e` the rate of false alarms. `size` counts independent items.
function correctRate(q, s, e) {
  const declined = (status) => ({ status, rate: null, low: null, high: null });
  if (!s || !e || Math.min(s.size, e.size) < FEWEST_OF_A_CLASS) return declined("uninformative");
  if (s.value - e.value - Math.hypot(s.value - s.low, e.high - e.value) <= 0) return declined("uninformative");
  const gap = (t) => q.value - t * s.value - (1 - t) * e.value;
  const lower = (t) => gap(t) - Math.hypot(q.value - q.low, t * (s.high - s.value), (1 - t) * (e.high - e.value));
  const upper = (t) => gap(t) + Math.hypot(q.high - q.value, t * (s.value - s.low), (1 - t) * (e.value - e.low));
  if (upper(0) < 0 || lower(1) > 0) return declined("does_not_fit");
  const bounds = { low: crossing(lower), high: crossing(upper) };
  if (q.value < e.value) return { ...declined("upper_bound"), ...bounds };
  if (q.value > s.value) return { ...declined("lower_bound"), ...bounds };
  return { status: "estimate", rate: (q.value - e.value) / (s.value - e.value), ...bounds };
}

function percent(share) {
  const text = `${(100 * share).toFixed(1)}%`;
  if (text === "0.0%" && share > 0) return "<0.1%";
  return text === "100.0%" && share < 1 ? ">99.9%" : text;
}

// Fills in the page's `wordings`, which come from calibrate/reports/correction.py, as `with_counts` does there.
function answerInWords(q, s, e, total, wordings) {
  const { status, ...shares } = correctRate(q, s, e);
  const count = (share) => Math.round(share * total).toLocaleString("en-US");
  const values = { found: "failed", total: count(1) };
  for (const [name, share] of Object.entries({ ...shares, flag_rate: q.value, flag_low: q.low, flag_high: q.high })) {
    values[name] = percent(share);
    values[`${name}_count`] = count(share);
  }
  const words = wordings[status];
  const sentence = (q.value > s.value && words.if_too_many) || words.sentence;
  return `${sentence} ${words.as_counts}`.trim().replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

function answer(form) {
  const { judge, flagged, total } = form.elements;
  const [hits, n] = [flagged.valueAsNumber, total.valueAsNumber];
  if (!(Number.isInteger(hits) && Number.isInteger(n) && hits >= 0 && n >= Math.max(hits, 1))) {
    return "Enter two whole numbers, the first no larger than the second.";
  }
  const numbers = judge.selectedOptions[0].dataset.rates.trim().split(" ").map(Number);
  const figure = (at) => {
    const [value, low, high, size] = numbers.slice(at);
    return numbers.length === 8 && { value, low, high, size };
  };
  return answerInWords(wilson(hits, n), figure(0), figure(4), n, JSON.parse(form.dataset.wordings));
}

for (const form of document.querySelectorAll("form.calculator")) {
  const { judge, flagged, total, result } = form.elements;
  const update = () => {
    result.value = answer(form);
    const chosen = judge.selectedOptions[0].text;
    form.querySelector(".given").textContent = `${chosen}. Say that it flagged ${flagged.value} of ${total.value}.`;
  };
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  // After Back, the browser refills the fields once this script has run, and sends no input event.
  window.addEventListener("pageshow", () => setTimeout(update));
  form.querySelector("fieldset").hidden = false;
  update();
}
