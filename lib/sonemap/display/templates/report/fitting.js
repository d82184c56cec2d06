"use strict";
// Tell the style sheet how narrow each table and equation can get, in ems, so that it can shrink one to fit any page.
// A table that would be too small to read on a phone is listed there row by row, with each value under its heading.

const WIDEST_ON_A_PHONE = 34;

for (const box of document.querySelectorAll(".fitted")) {
  const content = box.firstElementChild;
  Object.assign(content.style, { width: "min-content", minWidth: 0 });
  const ems = content.getBoundingClientRect().width / parseFloat(getComputedStyle(content).fontSize);
  Object.assign(content.style, { width: "", minWidth: "" });
  box.style.setProperty("--ems", ems + 1);
  if (content.tHead && ems > WIDEST_ON_A_PHONE) {
    box.classList.add("wide");
    const headings = [...content.tHead.rows].map((row) => [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent)));
    for (const row of content.tBodies[0].rows) {
      [...row.cells].forEach((cell, at) => (cell.dataset.heading = headings.map((names) => names[at]).filter(Boolean).join(" ")));
    }
  }
}
