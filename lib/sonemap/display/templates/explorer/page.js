"use strict";
// What every part of the page uses. Users' text only ever goes into the page as text nodes.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const everyTrack = [...data.names.keys()];

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const unescaped = (path) => new URLSearchParams(`path=${path}`).get("path"); // even if it is not UTF-8
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const swatch = (code) => make("span", { className: "swatch", style: `background:${data.key.colours[code]}` });

/** Return the genres of some tracks as [label, count], commonest first. */
function genresOf(tracks) {
  const groups = Map.groupBy(tracks, (track) => data.key.labels[data.key.codes[track]]);
  return [...groups].map(([label, members]) => [label, members.length]).sort((a, b) => b[1] - a[1]);
}
