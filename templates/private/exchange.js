"use strict";
// Shared by both private pages. Whatever comes from a user is set with textContent, and so stays text.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// Returns a heading and a block of text for each pair of a speaker and what they said.
function turnElements(turns) {
  return turns.flatMap(([speaker, text]) => {
    const block = text.trim() ? element("div", text, "text") : element("div", "(no text)", "text empty");
    block.dir = "auto";
    return [element("h3", speaker), block];
  });
}
