"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const LAYERS = {
  density: { label: "tracks per unit, smoothed", ramp: ["#173a78", "#56b4e9", "#f0e9b4", "#5f9e62", "#ffffff"] },
  umatrix: { label: "distance to the neighbouring units' weights", ramp: ["#ffffff", "#3b3b3b"] },
  stability: { label: "units between a unit's tracks under other seeds (grey: too few)", ramp: ["#ffffe5", "#fe9929", "#662506"] },
};
const EVERYDAY = [[40, "barely audible"], [60, "a quiet evening"], [80, "normal listening"], [100, "a party"], [120, "a club"]];
const PAGE = 100;
const state = { from: 0, selected: new Set(), arrows: [], found: null, track: null, level: 80, before: null, shown: PAGE };
const panels = [...document.querySelectorAll(".panel")].map((node, side) => ({
  side, cursor: 0, svg: node.querySelector("svg"), which: node.querySelector(".which"), layer: node.querySelector(".layer"),
  legend: node.querySelector(".legend"), get map() { return data.maps[this.which.value]; },
}));

// Users' text only ever goes into the page as text nodes.
function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const swatch = (colour) => make("span", { className: "swatch", style: `background:${colour}` });
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const tracksByUnit = (map) => Map.groupBy(map.units.keys(), (track) => map.units[track]);
const clusterCount = () => Math.min(Math.max(Math.round($("clusters").value), 2), +$("clusters").max);

function square(map, unit, attributes) {
  const [x, y] = place(map, unit);
  return shape("rect", { x, y, width: 1, height: 1, ...attributes });
}

function ring(map, unit, r, name) {
  const [x, y] = place(map, unit);
  return shape("circle", { cx: x + 0.5, cy: y + 0.5, r, class: name });
}

// ---- Maps

function pies(map) {
  const units = [...tracksByUnit(map)], sizes = units.map(([, tracks]) => tracks.length).sort((a, b) => a - b);
  const fullest = sizes[Math.floor(0.9 * (sizes.length - 1))], paths = data.key.colours.map(() => "");
  for (const [unit, tracks] of units) {
    const [x, y] = place(map, unit).map((v) => v + 0.5), r = 0.46 * Math.sqrt(Math.min(tracks.length / fullest, 1));
    const rim = (turn) => `${x + r * Math.sin(2 * Math.PI * turn)} ${y - r * Math.cos(2 * Math.PI * turn)}`;
    let turn = 0;
    for (const [code, members] of Map.groupBy(tracks, (track) => data.key.codes[track])) {
      const share = members.length / tracks.length, arc = `A${r} ${r} 0 0 1`;
      paths[code] += `M${x} ${y}L${rim(turn)}${arc} ${rim(turn + share / 2)}${arc} ${rim(turn + share)}Z`;
      turn += share;
    }
  }
  return paths.map((d, code) => shape("path", { d, class: "pie", fill: data.key.colours[code] }));
}

function shade(ramp, share) {
  const at = Math.min(Math.floor(share * (ramp.length - 1)), ramp.length - 2);
  return `color-mix(in srgb, ${ramp[at + 1]} ${100 * (share * (ramp.length - 1) - at)}%, ${ramp[at]})`;
}

function drawMap(panel) {
  const { map, svg, legend } = panel, name = panel.layer.value, layer = LAYERS[name];
  // Density and stability share a scale between the maps. U-matrix distances are in each set's own units.
  const top = layer && (Math.max(...(name === "umatrix" ? [panel] : panels).flatMap((p) => p.map[name])) || 1);
  const fill = (unit) => (!layer ? "#fff" : map[name][unit] === null ? "#dde3ea" : shade(layer.ramp, map[name][unit] / top));
  const cells = Array.from({ length: map.width * map.height }, (_, unit) => square(map, unit, { class: "cell", fill: fill(unit) }));
  panel.marks = shape("g", {});
  svg.setAttribute("viewBox", `0 0 ${map.width} ${map.height}`);
  svg.replaceChildren(...cells, ...(layer ? [] : pies(map)), panel.marks);
  legend.replaceChildren(...(layer
    ? ["0", make("span", { className: "ramp", style: `background:linear-gradient(90deg,${layer.ramp})` }), `${top} ${layer.label}`]
    : data.key.labels.map((label, code) => make("span", {}, swatch(data.key.colours[code]), label))));
}

function clusterMarks(panel) {
  const { map } = panel, clusters = map.clusters[clusterCount() - 1];
  let d = "";
  const tints = clusters.map((cluster, unit) => {
    const [x, y] = place(map, unit), look = panel.side === state.from ? cluster : state.partners.indexOf(cluster);
    if (x && clusters[unit - map.height] !== cluster) d += `M${x} ${y}v1`;
    if (y && clusters[unit - 1] !== cluster) d += `M${x} ${y}h1`;
    return square(map, unit, { fill: data.palette[look], opacity: 0.18 });
  });
  return [...(panel.layer.value === "pies" ? tints : []), shape("path", { d, class: "border" })];
}

function drawMarks() {
  for (const panel of panels) {
    const { map } = panel, found = new Set((state.found ?? []).map((track) => map.units[track]));
    panel.marks.replaceChildren(
      ...($("mode").value === "cluster" ? clusterMarks(panel) : []),
      ...(panel.side === state.from ? [...state.selected].map((unit) => square(map, unit, { class: "selected" })) : []),
      ...[...found].map((unit) => ring(map, unit, 0.5, "found")),
      ...(state.track === null ? [] : [ring(map, map.units[state.track], 0.16, "chosen")]),
      square(map, panel.cursor, { class: "cursor" }),
    );
  }
}

// ---- Shifts

function computeShifts() {
  const source = panels[state.from].map, target = panels[1 - state.from].map, number = (id) => Math.max(+$(id).value, 0);
  for (const node of document.querySelectorAll("[data-mode]")) node.hidden = node.dataset.mode !== $("mode").value;
  if ($("mode").value === "cluster") Object.assign(state, clusterShifts(source, target, clusterCount()));
  else {
    state.arrows = dataShifts(source, target, {
      sourceRadius: number("sourceRadius"), targetRadius: number("targetRadius"), stable: number("stable"),
      outlier: number("outlier"), percent: $("unit").value === "percent", cumulative: $("cumulative").checked,
    });
  }
}

const selectedArrows = () => state.arrows.filter((arrow) => state.selected.has(arrow.from));

function drawArrows() {
  const corner = $("maps").getBoundingClientRect(), arrows = selectedArrows().filter((arrow) => arrow.kind !== "none");
  const [from, to] = [panels[state.from], panels[1 - state.from]].map(({ map, svg }) => {
    const m = svg.getScreenCTM();
    return (unit) => {
      const [x, y] = place(map, unit);
      return [m.a * (x + 0.5) + m.e - corner.left, m.d * (y + 0.5) + m.f - corner.top];
    };
  });
  const most = Math.max(3, ...arrows.map((arrow) => arrow.tracks.length));
  $("maps").classList.toggle("with-arrows", arrows.length > 0);
  $("arrows").replaceChildren(...arrows.map((arrow) => {
    const [x0, y0] = from(arrow.from), [x1, y1] = to(arrow.to), angle = Math.atan2(y1 - y0, x1 - x0);
    const barb = (turn) => `${x1 - 9 * Math.cos(angle + turn)} ${y1 - 9 * Math.sin(angle + turn)}`;
    return shape("path", {
      d: `M${x0} ${y0}L${x1} ${y1}M${barb(0.4)}L${x1} ${y1}L${barb(-0.4)}`, fill: "none", class: arrow.kind,
      stroke: data.shiftColours[arrow.kind], "stroke-width": 0.6 + (3.4 * arrow.tracks.length) / most,
      "stroke-dasharray": arrow.kind === "outlier" ? "9 3" : "none", opacity: arrows.length > 60 ? 0.35 : 0.9,
    });
  }));
}

// ---- Lists

function trackItem(track, note, className = "") {
  const button = make("button", { type: "button", className, onclick: () => choose(track) },
    swatch(data.key.colours[data.key.codes[track]]), make("span", { className: "name" }, data.names[track]), " ",
    make("small", {}, [data.genres[track], note].filter(Boolean).join(" · ")));
  button.dataset.track = track;
  button.setAttribute("aria-current", track === state.track);
  return make("li", {}, button);
}

function listTracks() {
  const moves = selectedArrows().flatMap((arrow) => arrow.tracks.map((track) => [track, arrow.kind === "none" ? "" : arrow.kind]));
  const rows = state.found ? state.found.map((track) => [track, ""]) : moves;
  const count = `${rows.length} track${rows.length === 1 ? "" : "s"}`;
  $("listing").textContent = state.found ? `${count} found` : state.selected.size ? `${count} selected` : "Select a unit, or search";
  $("tracks").replaceChildren(...rows.slice(0, state.shown).map(([track, kind]) => trackItem(track, kind)));
  $("more").hidden = rows.length <= state.shown;
  const kinds = Object.entries(data.shiftColours).flatMap(([kind, colour]) =>
    [" ", swatch(colour), `${moves.filter(([, its]) => its === kind).length} ${kind} `]);
  $("status").replaceChildren(...(moves.length ? [`From ${panels[state.from].map.name} to ${panels[1 - state.from].map.name}:`, ...kinds] : []));
}

function listPlaylist() {
  const words = `${state.level} dB SPL (${EVERYDAY.find(([level]) => state.level <= level)[1]})`;
  $("levelText").textContent = words;
  $("level").setAttribute("aria-valuetext", words);
  if (state.track === null || !data.playlists.length) return;
  const songs = (level) => data.playlists[data.levels.indexOf(level)][state.track];
  const now = songs(state.level), before = songs(state.before ?? state.level);
  $("playlist").replaceChildren(...now.map((track) =>
    (before.includes(track) ? trackItem(track) : trackItem(track, `new since ${state.before} dB`, "came"))));
  $("gone").replaceChildren(...before.filter((track) => !now.includes(track)).map((track) =>
    trackItem(track, `gone since ${state.before} dB`, "went")));
}

function choose(track) {
  const inPlaylist = document.activeElement.closest("#playlist, #gone");
  Object.assign(state, { track, before: null });
  $("now").textContent = data.names[track];
  for (const button of $("tracks").querySelectorAll("button")) button.setAttribute("aria-current", +button.dataset.track === track);
  drawMarks();
  listPlaylist();
  if (inPlaylist) $("level").focus(); // the pressed button has just been replaced
  if (!data.audio) return;
  $("trouble").textContent = "";
  $("player").src = data.audio + data.files[track];
  $("player").play().catch(() => {}); // a failure to load is reported by the error event
}

// ---- Events

function refresh() {
  state.shown = PAGE;
  drawMarks();
  drawArrows();
  listTracks();
}

function select(panel, units, add) {
  if (state.from !== panel.side || !add) state.selected.clear();
  for (const unit of units) if (!state.selected.delete(unit)) state.selected.add(unit);
  $("search").value = "";
  Object.assign(state, { from: panel.side, found: null });
  computeShifts();
  refresh();
}

function redraw() {
  panels.forEach(drawMap);
  computeShifts();
  refresh();
}

for (const panel of panels) {
  panel.which.append(...data.maps.map((map, at) => make("option", { value: at }, map.name)));
  panel.which.value = Math.min(panel.side, data.maps.length - 1);
  panel.which.onchange = () => {
    if (panel.side === state.from) state.selected.clear();
    redraw();
  };
  panel.layer.onchange = redraw;
  panel.svg.onclick = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(panel.svg.getScreenCTM().inverse());
    if (x < 0 || y < 0 || x >= panel.map.width || y >= panel.map.height) return;
    panel.cursor = Math.floor(x) * panel.map.height + Math.floor(y);
    select(panel, [panel.cursor], event.shiftKey || event.ctrlKey || event.metaKey);
  };
  panel.svg.onkeydown = (event) => {
    const { map } = panel, step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (step) {
      const [x, y] = place(map, panel.cursor).map((v, axis) => Math.min(Math.max(v + step[axis], 0), [map.width, map.height][axis] - 1));
      panel.cursor = x * map.height + y;
      $("status").textContent = `Column ${x + 1}, row ${y + 1}: ${tracksByUnit(map).get(panel.cursor)?.length ?? 0} tracks`;
      drawMarks();
    } else if (event.key === "Enter" || event.key === " ") select(panel, [panel.cursor], event.key === " " || event.shiftKey);
    else if (event.key === "Escape") select(panel, [], false);
    else return;
    event.preventDefault();
  };
}

const searchable = data.names.map((name, track) => plain(`${name} ${data.genres[track]}`));
$("search").oninput = () => {
  const words = plain($("search").value).split(/\s+/).filter(Boolean);
  state.found = words.length ? [...searchable.keys()].filter((track) => words.every((word) => searchable[track].includes(word))) : null;
  refresh();
};
$("search").onkeydown = (event) => event.key === "Enter" && $("tracks").querySelector("button")?.focus();
$("controls").onsubmit = (event) => event.preventDefault();
$("controls").oninput = (event) => {
  if (event.target.id === "unit") $("stable").value = $("unit").value === "percent" ? 51 : 5;
  computeShifts();
  refresh();
};
$("all").onclick = () => select(panels[state.from], new Set(panels[state.from].map.units), false);
$("clear").onclick = () => select(panels[state.from], [], false);
$("more").onclick = () => {
  state.shown += PAGE;
  listTracks();
  $("tracks").children[state.shown - PAGE].firstChild.focus();
};
// While the slider is dragged, what came and went is counted from where the drag began.
let settled = state.level;
$("level").oninput = () => {
  Object.assign(state, { before: settled, level: +$("level").value });
  listPlaylist();
};
$("level").onchange = () => (settled = state.level);
if (data.audio) {
  const player = $("player");
  player.onloadedmetadata = () => (player.currentTime = data.starts[state.track] ?? Math.max(player.duration / 2 - 15, 0));
  player.onerror = () => ($("trouble").textContent =
    "This file does not play. The page or the music has moved, or this browser lacks the format (as most do for WMA, ALAC and AIFF).");
}
new ResizeObserver(drawArrows).observe($("maps"));
redraw();
listPlaylist();
