"use strict";
// The auditory spectrum of the track in the player, at each listening level.

/** Return log10 of each band's specific loudness. The page holds one byte a value. */
function spectrumOf(track, level) {
  const { hz, lowest, perDecade, tracks } = data.spectra, first = data.levels.indexOf(+level) * hz.length;
  return [...atob(tracks[track]).slice(first, first + hz.length)].map((byte) => lowest + byte.charCodeAt(0) / perDecade);
}

const inHertz = (hz) => (hz < 1000 ? `${+hz.toPrecision(2)} Hz` : `${+(hz / 1000).toPrecision(2)} kHz`);

function audibleBands(level, name = "") {
  const values = spectrumOf(state.track, level), heard = data.spectra.hz.filter((_, band) => values[band] > data.spectra.threshold);
  const span = heard.length > 1 ? `, from ${inHertz(heard[0])} to ${inHertz(heard.at(-1))}` : "";
  if (!heard.length) return `At ${level} dB${name}, only its loudest moments can be heard, if any, so little stands behind a playlist.`;
  return `At ${level} dB${name}, ${heard.length} of ${values.length} bands are often heard${span}.`;
}

function drawSpectrum() {
  $("heard").hidden = state.track === null;
  if (state.track === null || state.view !== "listen") return;
  const { hz, lowest, threshold } = data.spectra, highest = 1.5, svg = $("spectrum");
  const { width, height } = svg.getBoundingClientRect(), [left, right, top, bottom] = [36, width - 26, 18, height - 18];
  const x = (band) => left + ((right - left) * band) / (hz.length - 1);
  const y = (value) => bottom - ((bottom - top) * (value - lowest)) / (highest - lowest);
  const points = (values) => values.map((value, band) => `${x(band)} ${y(value)}`).join("L");
  const curve = (level, name = "") => shape("path", { d: `M${points(spectrumOf(state.track, level))}`, class: name });
  const label = (text, atX, atY, anchor) => shape("text", { x: atX, y: atY, "text-anchor": anchor }, text);
  const bandOf = (frequency) => {
    const above = hz.findIndex((centre) => centre >= frequency);
    return above - (hz[above] - frequency) / (hz[above] - hz[above - 1]);
  };
  const audible = spectrumOf(state.track, state.level).map((value) => Math.max(value, threshold));
  const isCompared = state.before !== null && state.before !== state.level;
  svg.replaceChildren(
    ...data.levels.map((level) => curve(level)),
    shape("path", { d: `M${left} ${y(threshold)}L${points(audible)}L${right} ${y(threshold)}Z`, class: "audible" }),
    ...(isCompared ? [curve(state.before, "before")] : []),
    shape("path", { d: `M${left} ${y(threshold)}H${right}`, class: "threshold" }),
    curve(state.level, "now"),
    label("Specific loudness (sone per Cam)", 0, 10, "start"),
    label("threshold of hearing", (left + right) / 2, y(threshold) + 12, "middle"),
    ...[0.01, 0.1, 1, 10].map((value) => label(value, left - 5, y(Math.log10(value)) + 4, "end")),
    ...[100, 500, 2000, 10000].map((frequency) => label(inHertz(frequency), x(bandOf(frequency)), height - 3, "middle")),
  );
  $("heardTitle").textContent = `What the ear gets of ${data.names[state.track]}`;
  $("audible").textContent = audibleBands(state.level) + (isCompared ? ` ${audibleBands(state.before, " (dotted)")}` : "");
}

if (data.spectra) {
  watch(["track", "level", "before", "view"], drawSpectrum);
  new ResizeObserver(drawSpectrum).observe($("spectrum"));
}
