"use strict";
// Showing the shifts from one map to the other: marks, arrows, and what they mean.

const DASHES = { stable: "none", adjacent: "8 2 2 2", outlier: "4 3" };
const SHIFT_SETTINGS = ["left", "right", "from", "mode", "clusters", "sourceRadius", "targetRadius", "stable", "outlier", "unit", "neighbours"];
let shifts; // arrows, each track's kind, and in Cluster Shifts the pairs

function computeShifts() {
  const [source, target] = sourceAndTarget().map((panel) => panel.map);
  shifts = state.mode === "cluster" ? clusterShifts(source, target, +state.clusters) : {
    pairs: [],
    arrows: dataShifts(source, target, {
      sourceRadius: +state.sourceRadius, targetRadius: +state.targetRadius, stable: +state.stable, outlier: +state.outlier,
      percent: state.unit === "percent", cumulative: state.neighbours === "near",
    }),
  };
  shifts.kinds = [];
  for (const arrow of shifts.arrows) for (const track of arrow.tracks) shifts.kinds[track] = arrow.kind;
}

/** A search sets the selection aside until it is cleared. */
const shownSelection = () => (matches() ? [] : state.selected);
const line = (kind) => ({ style: `stroke:${data.shiftColours[kind]}`, "stroke-dasharray": DASHES[kind], fill: "none" });

function kindLabel(kind, text = kind) {
  const stroke = kind in DASHES ? [shape("path", { d: "M0 5H30", "stroke-width": 2.5, ...line(kind) })] : [];
  return make("span", { className: "kind" }, shape("svg", { class: "sample", "aria-hidden": true }, ...stroke), text);
}

// ---- On the maps

function clusterMarks(panel) {
  const { map } = panel, clusters = map.clusters[state.clusters - 1];
  let d = "";
  const tints = clusters.map((cluster, unit) => {
    const [x, y] = place(map, unit);
    if (x && clusters[unit - map.height] !== cluster) d += `M${x} ${y}v1`;
    if (y && clusters[unit - 1] !== cluster) d += `M${x} ${y}h1`;
    const pair = panel.side === state.from ? cluster : shifts.pairs.findIndex(({ partner }) => partner === cluster);
    return square(map, unit, { style: `fill:${data.clusterColours[pair]}`, opacity: 0.2 });
  });
  return [...(panel.layer === "pies" ? tints : []), shape("path", { d, class: "halo" }), shape("path", { d, class: "border" })];
}

function drawMarks() {
  for (const panel of panels) {
    const { map } = panel, unitsOf = (tracks) => [...new Set(tracks.map((track) => map.units[track]))];
    const isOutlined = panel.side === state.from && state.selected.length < everyTrack.length;
    const selected = isOutlined ? unitsOf(shownSelection()) : [];
    panel.marks.replaceChildren(
      ...(state.mode === "cluster" ? clusterMarks(panel) : []),
      ...["halo", "selected"].flatMap((name) => selected.map((unit) => square(map, unit, { class: name }))),
      ...["halo", "found"].flatMap((name) => unitsOf(matches() ?? []).map((unit) => ring(map, unit, 0.45, name))),
      ...(state.track === null ? [] : [ring(map, map.units[state.track], 0.14, "chosen")]),
      square(map, panel.cursor, { class: "cursor" }),
    );
  }
}

function onScreen({ map, svg }) {
  const corner = $("maps").getBoundingClientRect(), m = svg.getScreenCTM();
  return (unit) => {
    const [x, y] = place(map, unit);
    return [m.a * (x + 0.5) + m.e - corner.left, m.d * (y + 0.5) + m.f - corner.top];
  };
}

/** An arrow that bows a little, so that those along one row do not hide each other. It stops `short` of its end. */
function bowedArrow([x0, y0], [x1, y1], attributes, short = 0) {
  const [xm, ym] = [(x0 + x1) / 2, Math.max((y0 + y1) / 2 - Math.abs(x1 - x0) / 12, 0)];
  const angle = Math.atan2(y1 - ym, x1 - xm), size = 6 + attributes["stroke-width"];
  const back = (length, turn = 0) => `${x1 - length * Math.cos(angle + turn) - short * Math.cos(angle)} ${
    y1 - length * Math.sin(angle + turn) - short * Math.sin(angle)}`;
  const d = `M${x0} ${y0}Q${xm} ${ym} ${back(0)}`;
  return shape("g", { class: "arrow", ...attributes },
    shape("path", { d, class: "halo", "stroke-width": attributes["stroke-width"] + 2 }),
    shape("path", { d }),
    shape("path", { d: `M${back(size, 0.45)}L${back(0)}L${back(size, -0.45)}`, "stroke-dasharray": "none" }));
}

function selectedArrows() {
  const selected = new Set(shownSelection());
  return shifts.arrows.map((arrow) => ({ ...arrow, size: arrow.tracks.filter((track) => selected.has(track)).length }))
    .filter((arrow) => arrow.size && arrow.kind in DASHES).sort((a, b) => a.size - b.size);
}

/** The unit of a cluster that is nearest to its centre. */
function middleOf(map, cluster) {
  const units = [...map.density.keys()].filter((unit) => map.clusters[state.clusters - 1][unit] === cluster);
  const mean = (axis) => units.reduce((sum, unit) => sum + place(map, unit)[axis], 0) / units.length;
  const [x, y] = [mean(0), mean(1)], away = (unit) => Math.hypot(place(map, unit)[0] - x, place(map, unit)[1] - y);
  return units.reduce((best, unit) => (away(unit) < away(best) ? unit : best));
}

function drawArrows() {
  if (state.view !== "compare") return;
  const [source, target] = sourceAndTarget(), [from, to] = [onScreen(source), onScreen(target)];
  const arrows = selectedArrows(), most = Math.max(3, arrows.at(-1)?.size ?? 0);
  const drawn = arrows.map((arrow) => bowedArrow(from(arrow.from), to(arrow.to), {
    ...line(arrow.kind), "stroke-width": 0.7 + (3.3 * arrow.size) / most,
    opacity: arrows.length > 60 && arrow.kind !== "stable" ? 0.3 : 1,
  }));
  const badges = [];
  shifts.pairs.forEach(({ partner, share }, cluster) => {
    const ends = [from(middleOf(source.map, cluster)), to(middleOf(target.map, partner))];
    const style = `stroke:${data.clusterColours[cluster]}`;
    if (share && !arrows.length && !matches()) drawn.push(bowedArrow(...ends, { style, fill: "none", "stroke-width": 0.5 + 7 * share }, 14));
    ends.forEach(([x, y], end) => badges.push(
      shape("circle", { cx: x, cy: y, r: 10, style }), shape("text", { x, y }, `${cluster + 1}${end ? "′" : ""}`)));
  });
  $("maps").classList.toggle("with-arrows", drawn.length > 0);
  $("arrows").replaceChildren(...drawn, ...badges);
  if (arrows.length) $("widths").textContent = `The thickest arrow carries ${counted(arrows.at(-1).size, "track")}.`;
  else $("widths").textContent = drawn.length ? "An arrow's width is its pair's share. A pair that shares no track has none." : "";
}

// ---- In words

function meanings() {
  if (state.mode === "cluster") {
    return { stable: "it goes to its cluster's partner.", outlier: "it goes to another cluster." };
  }
  const amount = (name) => `${+state[name]}${state.unit === "percent" ? " %" : ""}`;
  return {
    stable: `at least ${amount("stable")} of its neighbours stay with it. It counts as one, so a lone track may be stable.`,
    adjacent: "not stable, but near a stable track on both maps.",
    outlier: "neither of those. It parts from its neighbours.",
    ...(+state.outlier ? { unclassed: `it keeps under ${amount("outlier")} of them, so it has no arrow.` } : {}),
  };
}

function explainShifts() {
  const [source, target] = sourceAndTarget(), selected = shownSelection();
  const tracks = selected.length ? selected : everyTrack, byKind = Map.groupBy(tracks, (track) => shifts.kinds[track]);
  const which = selected.length ? counted(tracks.length, "selected track") : `all ${counted(tracks.length, "track")}`;
  $("shifts").textContent = `From ${source.map.name} to ${target.map.name}: ${which}`;
  $("kinds").replaceChildren(...Object.entries(meanings()).map(([kind, meaning]) =>
    make("li", {}, make("strong", {}, kindLabel(kind, `${byKind.get(kind)?.length ?? 0} ${kind}`)), `: ${meaning}`)));
}

function listPairs() {
  for (const node of document.querySelectorAll("[data-mode]")) node.hidden = node.dataset.mode !== state.mode;
  const named = (number, tracks) => {
    const [label, count] = genresOf(tracks)[0] ?? [];
    return tracks.length ? `${number} (${Math.round((100 * count) / tracks.length)}\u00a0% ${label})` : `${number} (empty)`;
  };
  $("fewer").hidden = shifts.pairs.length === +state.clusters;
  $("pairs").tBodies[0].replaceChildren(...shifts.pairs.map(({ tracks, partnerTracks, kept, share }, cluster) => make("tr", {},
    make("td", {}, make("button", { type: "button", onclick: () => select(state.from, tracks) }, named(cluster + 1, tracks))),
    make("td", {}, named(`${cluster + 1}′`, partnerTracks)),
    make("td", {}, make("meter", { value: share, ariaHidden: true }), `${kept} of ${tracks.length} (${Math.round(100 * share)}\u00a0%)`))));
}

watch(SHIFT_SETTINGS, computeShifts);
watch(SHIFT_SETTINGS, listPairs);
watch([...SHIFT_SETTINGS, "selected", "search"], explainShifts);
watch([...SHIFT_SETTINGS, "selected", "search", "leftLayer", "rightLayer", "track"], drawMarks);
watch([...SHIFT_SETTINGS, "selected", "search", "view"], drawArrows);
new ResizeObserver(() => shifts && drawArrows()).observe($("maps"));
