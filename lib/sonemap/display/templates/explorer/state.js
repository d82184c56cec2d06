"use strict";
// One state, kept in the page's address. Events only `update` it, and each part redraws when what it shows has changed.
// A control with a name holds the entry of that name, and its markup gives the default and the limits.

const controls = [...document.querySelectorAll("input[name], select[name]")];
const defaults = {
  view: "compare",
  from: "left", // the map on which tracks were selected
  selected: [],
  seed: null, // of the playlist
  track: null, // in the player
  ...Object.fromEntries(controls.map((control) => [control.name, control.value])),
};
const state = { ...defaults, before: null }; // `before` is the level that the playlist is compared with
const watchers = [];

function watch(names, redraw) {
  watchers.push({ names, redraw });
}

function update(changes, { newEntry = false } = {}) {
  const changed = Object.keys(changes).filter((name) => changes[name] !== state[name]);
  Object.assign(state, changes);
  history[newEntry && changed.length ? "pushState" : "replaceState"](null, "", `#${address()}`);
  for (const { names, redraw } of watchers) if (names.some((name) => changed.includes(name))) redraw();
}

function address() {
  const texts = {
    ...state,
    selected: state.selected.length && [data.fingerprint, ...state.selected.map((track) => track.toString(36))].join("."),
    seed: data.paths[state.seed] ?? "",
    track: state.track === state.seed ? "" : data.paths[state.track],
  };
  return new URLSearchParams(Object.keys(defaults)
    .filter((name) => texts[name] && texts[name] !== defaults[name]).map((name) => [name, texts[name]]));
}

/** Take the state from the address. Whatever does not fit this page keeps its default. */
function restore() {
  const given = new URLSearchParams(location.hash.slice(1));
  const trackAt = (name) => (data.paths.includes(given.get(name)) ? data.paths.indexOf(given.get(name)) : null);
  const [fingerprint, ...numbers] = given.get("selected")?.split(".") ?? [data.fingerprint];
  const selected = fingerprint === data.fingerprint ? numbers.map((text) => parseInt(text, 36)) : [];
  const isForeign = fingerprint !== data.fingerprint || (given.has("seed") && trackAt("seed") === null);
  $("trouble").textContent = isForeign ? "This address is from a page with other tracks, so some of it is left out." : "";
  const goesOn = $("player")?.paused === false && trackAt("seed") === state.seed; // Back does not stop the music
  if (goesOn) given.set("level", state.level);
  Object.assign(state, {
    view: given.get("view") === "listen" ? "listen" : "compare",
    from: given.get("from") === "right" ? "right" : "left",
    selected: [...new Set(selected)].filter((track) => track in data.names),
    seed: trackAt("seed"),
    track: goesOn ? state.track : trackAt("track") ?? trackAt("seed"),
    before: null,
  });
  limitThresholds(given.get("unit"));
  for (const control of controls) {
    control.value = given.get(control.name) ?? defaults[control.name];
    const fits = control.value === given.get(control.name) && control.checkValidity();
    state[control.name] = control.value = fits ? control.value : defaults[control.name];
    reportFault(control);
  }
  for (const { redraw } of watchers) redraw();
  if (goesOn) update({});
}

const control = (name) => controls.find((one) => one.name === name);

function setControls(values) {
  for (const [name, value] of Object.entries(values)) {
    control(name).value = value;
    reportFault(control(name));
  }
  return values;
}

function limitThresholds(unit) {
  for (const name of ["stable", "outlier"]) control(name).max = unit === "count" ? Math.max(everyTrack.length, 100) : 100;
}

function reportFault(input) {
  if (input.type !== "number") return;
  const isValid = input.checkValidity();
  input.setAttribute("aria-invalid", !isValid);
  $(`${input.name}-fault`).textContent = isValid ? "" :
    `Enter a ${input.step === "1" ? "whole " : ""}number from ${input.min} to ${input.max}. The page is using ${state[input.name]}.`;
  if (!isValid) input.closest(".setting").scrollIntoView({ block: "nearest" });
}

for (const input of controls) {
  let onEntry = input.value; // what holds if the typing turns out wrong, so that "20" is not taken for "2"
  input.addEventListener("focus", () => (onEntry = state[input.name]));
  input.addEventListener("input", () => {
    const changes = { [input.name]: input.checkValidity() ? input.value : onEntry };
    if (input.name === "unit") {
      limitThresholds(input.value);
      Object.assign(changes, setControls({ stable: input.value === "count" ? "5" : defaults.stable, outlier: "0" }));
    }
    update(changes, { newEntry: input.name === "left" || input.name === "right" });
    reportFault(input);
  });
}

const viewButtons = document.querySelectorAll("[data-view]");
for (const button of viewButtons) {
  button.addEventListener("click", () => update({ view: button.dataset.view }, { newEntry: true }));
}
watch(["view"], () => {
  for (const button of viewButtons) {
    button.setAttribute("aria-current", button.dataset.view === state.view);
    $(button.dataset.view).hidden = button.dataset.view !== state.view;
  }
});
addEventListener("popstate", restore);
addEventListener("pageshow", (event) => event.persisted && restore());
