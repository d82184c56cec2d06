"use strict";
// Drawing the two maps with their legends, and selecting on them.

const LAYERS = {
  density: {
    ramp: ["#173a78", "#56b4e9", "#f0e9b4", "#5f9e62", "#ffffff"],
    unit: "tracks to a unit, smoothed",
    reading: "Islands are crowds of similar tracks, and deep blue is empty.",
  },
  umatrix: {
    ramp: ["#ffffff", "#3b3b3b"],
    unit: "times this map's mean step between units",
    reading: "A dark ridge divides tracks that differ more than their nearness suggests.",
  },
  stability: {
    ramp: ["#ffffe5", "#fe9929", "#662506"],
    unit: "units apart, on average",
    reading: `How far a unit's tracks scatter on ${data.otherSeeds} maps trained from other random starts. ` +
      "Pale is stable. Grey has under two tracks.",
  },
};
const TOO_FEW = "#9aa5b1";
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

for (const map of data.maps) map.tracksOn = Map.groupBy(everyTrack, (track) => map.units[track]);

const panels = ["left", "right"].map((side, at) => ({
  side,
  cursor: 0,
  svg: document.querySelectorAll(".map")[at],
  legend: document.querySelectorAll(".legend")[at],
  marks: shape("g", {}),
  get map() { return data.maps.find((map) => map.key === state[side]); },
  get layer() { return state[`${side}Layer`]; },
}));
const sourceAndTarget = () => (state.from === "left" ? panels : panels.toReversed());

function square(map, unit, attributes) {
  const [x, y] = place(map, unit);
  return shape("rect", { x, y, width: 1, height: 1, ...attributes });
}

function ring(map, unit, r, name) {
  const [x, y] = place(map, unit);
  return shape("circle", { cx: x + 0.5, cy: y + 0.5, r, class: name });
}

function pies(map, fullest) {
  const paths = data.key.colours.map(() => "");
  for (const [unit, tracks] of map.tracksOn) {
    const [x, y] = place(map, unit).map((v) => v + 0.5), r = 0.49 * Math.sqrt(tracks.length / fullest);
    const rim = (turn) => `${x + r * Math.sin(2 * Math.PI * turn)} ${y - r * Math.cos(2 * Math.PI * turn)}`;
    const byGenre = [...Map.groupBy(tracks, (track) => data.key.codes[track])].sort((a, b) => a[0] - b[0]);
    let turn = 0;
    for (const [code, members] of byGenre) {
      const share = members.length / tracks.length, arc = `A${r} ${r} 0 0 1`;
      paths[code] += `M${x} ${y}L${rim(turn)}${arc} ${rim(turn + share / 2)}${arc} ${rim(turn + share)}Z`;
      turn += share;
    }
  }
  return paths.map((d, code) => shape("path", { d, class: "pie", style: `fill:${data.key.colours[code]}` }));
}

function shade(ramp, share) {
  const at = Math.min(Math.floor(share * (ramp.length - 1)), ramp.length - 2);
  return `color-mix(in srgb, ${ramp[at + 1]} ${100 * (share * (ramp.length - 1) - at)}%, ${ramp[at]})`;
}

/** Draw a map on a scale that both maps share. */
function drawMap({ map, layer, svg, legend, marks }) {
  const values = (one) => (layer === "pies" ? [...one.tracksOn.values()].map((tracks) => tracks.length) : one[layer]);
  const top = largest(panels.flatMap((panel) => values(panel.map))) || 1;
  const fill = (unit) => {
    if (layer === "pies") return "var(--paper)";
    return map[layer][unit] === null ? TOO_FEW : shade(LAYERS[layer].ramp, map[layer][unit] / top);
  };
  const cells = map.density.map((_, unit) => square(map, unit, { class: "cell", style: `fill:${fill(unit)}` }));
  svg.setAttribute("viewBox", `0 0 ${map.width} ${map.height}`);
  svg.replaceChildren(...cells, ...(layer === "pies" ? pies(map, top) : []), marks);
  legend.replaceChildren(make("p", {}, make("strong", {}, map.name), `: ${map.about}`), ...scale(layer, top));
}

function scale(layer, top) {
  if (layer === "pies") {
    const genres = data.key.labels.map((label, code) => make("span", { className: "genre" }, swatch(code), label));
    return [make("p", {}, ...genres), make("p", {}, `A pie's area is its number of tracks; ${top} would fill a unit.`)];
  }
  const { ramp, unit, reading } = LAYERS[layer];
  const bar = make("span", { className: "ramp", style: `background:linear-gradient(90deg,${ramp})` });
  return [make("p", {}, "0", bar, `${top} ${unit}. ${reading}`)];
}

function describe({ map, layer }, unit) {
  const [x, y] = place(map, unit), tracks = map.tracksOn.get(unit) ?? [];
  const genres = genresOf(tracks).slice(0, 3).map(([label, count]) => `${count} ${label}`).join(", ");
  const value = map[layer]?.[unit] == null ? "" : `; ${map[layer][unit]} ${LAYERS[layer].unit}`;
  $("readout").textContent =
    `${map.name}, column ${x + 1}, row ${y + 1}: ${counted(tracks.length, "track")}${genres && ` (${genres})`}${value}`;
}

function select(side, tracks) {
  update({ from: side, selected: tracks, ...setControls({ search: "" }) });
}

/** Select the unit under the cursor. With `add`, it joins the selection, or leaves it if it is all there. */
function selectUnit(panel, add) {
  const tracks = panel.map.tracksOn.get(panel.cursor) ?? [], kept = new Set(add ? state.selected : []);
  const isAllThere = tracks.every((track) => kept.has(track));
  for (const track of tracks) kept[isAllThere ? "delete" : "add"](track);
  select(panel.side, [...kept]);
}

function unitUnder(event, { map, svg }) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  return x < 0 || y < 0 || x >= map.width || y >= map.height ? null : Math.floor(x) * map.height + Math.floor(y);
}

for (const panel of panels) {
  panel.svg.addEventListener("pointermove", (event) => {
    if (unitUnder(event, panel) !== null) describe(panel, unitUnder(event, panel));
  });
  panel.svg.addEventListener("click", (event) => {
    if (unitUnder(event, panel) === null) return;
    describe(panel, panel.cursor = unitUnder(event, panel));
    selectUnit(panel, event.shiftKey || event.ctrlKey || event.metaKey);
  });
  panel.svg.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return; // the browser's own, such as Back
    if (event.key in STEPS) {
      const { map } = panel, [x, y] = place(map, panel.cursor), [dx, dy] = STEPS[event.key];
      const within = (value, size) => Math.min(Math.max(value, 0), size - 1);
      describe(panel, panel.cursor = within(x + dx, map.width) * map.height + within(y + dy, map.height));
      drawMarks();
    } else if (event.key === "Enter" || event.key === " ") selectUnit(panel, event.key === " " || event.shiftKey);
    else if (event.key === "Escape") select(panel.side, []);
    else return;
    event.preventDefault();
  });
}
$("all").addEventListener("click", () => select(state.from, everyTrack));
$("clear").addEventListener("click", () => select(state.from, []));
watch(["left", "right", "leftLayer", "rightLayer"], () => {
  panels.forEach(drawMap);
  $("readout").textContent = "";
});
