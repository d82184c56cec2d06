"use strict";
// Playing the playlist through. A cue sheet's track is a stretch of a longer file.

const player = $("player");
const ICONS = { Play: "M2 1l9 5-9 5z", Pause: "M2 1h3v10H2zM7 1h3v10H7z" };
let loaded = null, foldersTried = 0, wantsToPlay = false, isMidway = false, isSeeking = false;

const startOf = (track) => data.cues[track]?.from ?? 0;
const elapsed = () => Math.min(Math.max(player.currentTime - startOf(loaded), 0), data.lengths[loaded] ?? 0);

function load() {
  if (loaded === state.track) return;
  loaded = state.track;
  foldersTried = 0;
  wantsToPlay = false;
  player.pause();
  if (loaded !== null) player.src = `${addressOf(loaded)}#t=${startOf(loaded)}`;
}

/** Play a track that was chosen, or one that `followsOn` from the last. If the latter fails, the list goes on without it. */
function play(track, { followsOn = false } = {}) {
  isMidway = followsOn;
  if (!followsOn) $("trouble").replaceChildren();
  if (player.error) loaded = null; // try it afresh
  update({ track });
  load();
  if (hasEnded()) player.currentTime = startOf(track);
  resume();
}

function resume() {
  wantsToPlay = true;
  player.play().catch(() => {}); // a file that fails is reported by the error event
}

const hasEnded = () => player.ended || (loaded in data.cues && elapsed() >= data.lengths[loaded]);

/** Return the song `step` places on. If the level has dropped this one from the list, the first after the seed is next. */
const songAt = (step) => playlist()[Math.max(playlist().indexOf(state.track), 0) + step];

function goOn() {
  if (songAt(1) === undefined) player.pause();
  else play(songAt(1), { followsOn: true });
}

/** Browsers give a missing file and a strange one the same code, so their messages must tell the two apart. */
function causeOf(error) {
  if (/AudioError|AUDIO_RENDERER/.test(error.message)) return "no output";
  if (error.code === MediaError.MEDIA_ERR_DECODE) return "damaged";
  if (/Format error|Request failed|NOT_FOUND|^40\d/.test(error.message)) return "missing";
  return /\.(mp3|flac|ogg|oga|opus|wav)$/i.test(fileOf(loaded)) ? "damaged" : "format";
}

const ADVICE = {
  missing: "was not found, or is empty. If the page or the music has moved, put it back, or make the page again.",
  format: "is in a format that this browser lacks, as most do WMA, ALAC and AIFF. Save the playlist, and open it in VLC or mpv.",
  "no output": "cannot be heard, since the browser finds no sound device. Connect one, and press Play.",
  damaged: "is damaged, or is not what its name says. VLC or mpv may still play it.",
};

player.addEventListener("error", () => {
  const cause = causeOf(player.error), wasWanted = wantsToPlay;
  if (cause === "missing" && data.audio.length > 1) {
    musicFolder = data.audio[(data.audio.indexOf(musicFolder) + 1) % data.audio.length];
    if (++foldersTried < data.audio.length) {
      player.src = `${addressOf(loaded)}#t=${startOf(loaded)}`;
      if (wasWanted) resume();
      return;
    }
  }
  $("trouble").append(make("p", {}, make("code", {}, unescaped(fileOf(loaded))), ` ${ADVICE[cause]}`));
  player.pause();
  if (wasWanted && isMidway && cause !== "no output") goOn();
});

function showPlayer() {
  const action = player.paused ? "Play" : "Pause", length = data.lengths[loaded] ?? 0;
  $("play").ariaLabel = action;
  $("play").querySelector("path").setAttribute("d", ICONS[action]);
  $("play").disabled = $("previous").disabled = $("next").disabled = $("position").disabled = loaded === null;
  $("next").disabled ||= songAt(1) === undefined;
  if (!isSeeking) Object.assign($("position"), { max: Math.ceil(length), value: elapsed() });
  $("clock").textContent = `${clock(elapsed())} / ${clock(Math.round(length))}`;
  $("position").setAttribute("aria-valuetext", $("clock").textContent);
  const [from, to] = data.excerpts[loaded] ?? [0, 0];
  $("excerpt").textContent = `Play the part that was analysed (${clock(from)} to ${clock(to)})`;
}

player.addEventListener("ended", goOn);
player.addEventListener("timeupdate", () => !player.paused && !player.ended && hasEnded() && goOn());
for (const type of ["play", "pause", "timeupdate", "emptied"]) player.addEventListener(type, showPlayer);
$("play").addEventListener("click", () => (player.paused ? play(state.track) : player.pause()));
$("next").addEventListener("click", () => play(songAt(1)));
$("previous").addEventListener("click", () => {
  if (elapsed() < 3 && songAt(-1) !== undefined) play(songAt(-1));
  else player.currentTime = startOf(loaded);
});
$("position").addEventListener("pointerdown", () => (isSeeking = true));
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(() => (isSeeking = false)));
$("position").addEventListener("change", () => (player.currentTime = startOf(loaded) + +$("position").value));
$("volume").addEventListener("input", () => (player.volume = $("volume").value));
$("excerpt").addEventListener("click", () => {
  play(state.track);
  player.currentTime = startOf(loaded) + data.excerpts[loaded][0];
});
watch(["track", "seed", "level"], () => {
  load();
  showPlayer();
});
