"use strict";
// The playlist of the seed at the listening level, and saving it.

const EVERYDAY = [[40, "barely audible"], [60, "a quiet evening"], [80, "normal listening"], [100, "a party"], [120, "a club"]];

/** Return the seed, then its songs. */
function playlist(level = state.level) {
  return state.seed === null ? [] : [state.seed, ...(data.playlists[data.levels.indexOf(+level)]?.[state.seed] ?? [])];
}

function startFrom(seed) {
  update({ seed, track: seed, before: null }, { newEntry: true });
  if (data.audio) play(seed);
}

function songItem(track, note) {
  const choose = () => (data.audio ? play(track) : update({ track }));
  const reseed = () => {
    settledAt = performance.now() + 500;
    startFrom(track);
    $("playlist").querySelector("button").focus(); // the pressed button has just been replaced
  };
  const alike = make("button", { type: "button", className: "alike", onclick: once(reseed) }, "More like this");
  alike.ariaLabel = `More like this: ${data.names[track]}`;
  const length = data.lengths[track] && clock(Math.round(data.lengths[track]));
  return make("li", {}, trackButton(track, choose, length, note), ...(track === state.seed ? [] : [alike]));
}

function listPlaylist() {
  const words = `${state.level} dB SPL (${EVERYDAY.find(([level]) => state.level <= level)[1]})`;
  $("levelText").textContent = words;
  $("level").setAttribute("aria-valuetext", words);
  const now = playlist(), before = playlist(state.before ?? state.level), gone = before.filter((track) => !now.includes(track));
  $("playlistTitle").textContent = now.length ? `Like ${data.names[state.seed]}, at ${state.level} dB` :
    "Choose a track, and its playlist appears here.";
  $("playlist").replaceChildren(...now.map((track) => (before.includes(track) ? songItem(track) :
    Object.assign(songItem(track, `new since ${state.before} dB`), { className: "came" }))));
  if (!data.audio) $("players").textContent = "Put it in the music's folder.";
  else if (!now.some((track) => track in data.cues)) $("players").textContent = "For VLC or mpv.";
  else $("players").replaceChildren("For VLC, as it has cue tracks. For mpv, use ", make("code", {}, "sonemap playlist --player mpv"), ".");
  $("keep").hidden = !now.length;
  $("goneTitle").textContent = gone.length ? `Gone since ${state.before} dB` : "";
  $("gone").replaceChildren(...gone.map((track) => songItem(track)));
}

// The music's folder may have several addresses, if the page was written through a link. The player finds the right one.
let musicFolder = data.audio?.[0];
const fileOf = (track) => data.cues[track]?.file ?? data.paths[track];
const addressOf = (track) => (data.audio ? new URL(musicFolder + fileOf(track), location.href).href : fileOf(track));

function m3u() {
  const entries = playlist().flatMap((track) => {
    const from = data.cues[track]?.from, length = data.lengths[track];
    const span = from === undefined ? [] : [`#EXTVLCOPT:start-time=${from}`, `#EXTVLCOPT:stop-time=${(from + length).toFixed(3)}`];
    return [`#EXTINF:${Math.round(length ?? -1)},${data.names[track]}`, ...span, addressOf(track)];
  });
  return ["#EXTM3U", ...entries, ""].join("\n");
}

$("save").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([m3u()], { type: "audio/x-mpegurl" }));
  make("a", { href, download: `${data.names[state.seed].slice(0, 60)} at ${state.level} dB.m3u8` }).click();
});

// What came and went is counted from where the slider was when it was grasped, or before the last key.
for (const type of ["pointerdown", "keydown"]) {
  $("level").addEventListener(type, (event) => {
    if (type === "pointerdown" || /^(Arrow|Page|Home|End)/.test(event.key)) update({ before: state.level });
  });
}
watch(["seed", "level", "before"], listPlaylist);
