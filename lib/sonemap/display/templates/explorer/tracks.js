"use strict";
// The list of tracks: those that a search finds, those that are selected, or else all.

const ROWS_AT_A_TIME = 100;

/** Drop letter case, accents and punctuation, as the command line's search does. */
const plain = (text) => [...text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "")]
  .map((letter) => data.plainLetters[letter] ?? letter).join("");
let searchable;

/** Return the tracks that have every word of the search, or null if there is no search. */
function matches() {
  const words = plain(state.search).split(/\s+/).filter((word) => word && word !== "-");
  if (!words.length) return null;
  searchable ??= everyTrack.map((track) => plain(`${data.names[track]} ${data.albums[track]} ${data.genres[track]}`));
  return everyTrack.filter((track) => words.every((word) => searchable[track].includes(word)));
}

/** A button's action. The second click of a double click does nothing, since the list may have changed under it. */
const once = (action) => (event) => event.detail > 1 || (event.detail && event.timeStamp < settledAt) || action();
let settledAt = 0; // some browsers count the clicks afresh on a button that is new

const namesakes = Map.groupBy(everyTrack, (track) => data.names[track]);
const whereFrom = (track) => data.albums[track] || unescaped(data.paths[track]);

function trackButton(track, action, ...notes) {
  const about = [data.genres[track], namesakes.get(data.names[track]).length > 1 && whereFrom(track), ...notes].filter(Boolean).flatMap((note, at) => (at ? [" · ", note] : [note]));
  const button = make("button", { type: "button", className: "track", ariaCurrent: track === state.track, onclick: once(action) },
    swatch(data.key.codes[track]), make("span", { className: "name" }, data.names[track]), " ", make("small", {}, ...about));
  button.dataset.track = track;
  return button;
}

let listed;

function listTracks() {
  const found = matches(), selected = shownSelection(), kinds = Object.keys(meanings());
  const byKind = (a, b) => kinds.indexOf(shifts.kinds[a]) - kinds.indexOf(shifts.kinds[b]);
  listed = found ?? (selected.length ? selected.toSorted(byKind) : everyTrack);
  const count = counted(listed.length, "track");
  $("listing").textContent = found ? `${count} found` : selected.length ? `${count} selected` : `All ${count}`;
  $("found").classList.toggle("unasked", !found);
  $("found").scrollTop = 0;
  $("tracks").replaceChildren();
  listMore();
}

function choose(track) {
  startFrom(track);
  if (!$("found").checkVisibility()) $("playlist").querySelector("button").focus(); // on a phone, it makes way for the playlist
}

/** The list is one stop for the Tab key, and the arrow keys move within it. */
function makeTabStop(chosen) {
  for (const button of $("tracks").querySelectorAll("button")) button.tabIndex = button === chosen ? 0 : -1;
}

function listMore() {
  const shown = $("tracks").children.length, hasKinds = shownSelection().length > 0;
  $("tracks").append(...listed.slice(shown, shown + ROWS_AT_A_TIME).map((track) =>
    make("li", {}, trackButton(track, () => choose(track), hasKinds && kindLabel(shifts.kinds[track])))));
  makeTabStop($("tracks").children[shown]?.firstChild);
  $("more").hidden = listed.length === $("tracks").children.length;
  return $("tracks").children[shown]?.firstChild;
}

$("more").addEventListener("click", () => listMore().focus());
$("tracks").addEventListener("focusin", (event) => makeTabStop(event.target));
$("tracks").addEventListener("keydown", (event) => {
  const next = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!next) return;
  event.preventDefault();
  event.target.parentNode[next]?.firstChild.focus();
});
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  $("tracks").querySelector("button")?.focus();
});
watch([...SHIFT_SETTINGS, "selected", "search"], listTracks);
watch(["track"], () => {
  for (const button of document.querySelectorAll(".track")) button.ariaCurrent = +button.dataset.track === state.track;
  $("now").textContent = data.names[state.track] ?? "Choose a track from the list.";
});
