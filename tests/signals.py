"""Synthetic audio for the tests, and a way to save it in any format."""

import av
import numpy as np

RATE = 44100
ODD_NAMES = [
    "Café déjà.wav",
    "夜の歌.wav",
    'it\'s "quoted".wav',
    "Op1:Allegro.wav",
    "#1 100% $x^$.wav",
    "-intro.wav",
    "=1+1.wav",
    "a/same.wav",
    "b/same.wav",
    "two\nlines, here.wav",
]
HOSTILE_TITLE = '=cmd|</script><img src=x onerror="alert(1)"> $\\frac{$ [red]夜'


def reference_signal(name):
    """Return the 16-bit samples and rate of a signal on which rp_extract and Marsyas were run (reference/README.md)."""
    rate, seconds = {"noise_bursts": (22050, 24), "stereo_sweep": (22050, 50)}.get(name, (44100, 30))
    n = np.arange(rate * seconds)
    t = n / rate
    seed = ["am_tones", "chord_clicks", "noise_bursts", "stereo_sweep"].index(name) + 1
    u = 2 * np.random.default_rng(seed).random(len(n)) - 1

    def wave(hz):
        return np.sin(2 * np.pi * hz * t)

    match name:
        case "am_tones":
            x = sum(
                a * (1 + 0.8 * wave(m)) * wave(f)
                for a, f, m in zip((0.2, 0.15, 0.05), (250, 1000, 5000), (2, 4, 7), strict=True)
            )
            x += 0.01 * u
        case "chord_clicks":
            x = (0.5 * np.exp(-(n % 22050) / 441) + 0.005) * u
            for note, h in np.ndindex(3, 4):
                x += 0.06 / (h + 1) * wave((h + 1) * 440 * 2 ** (((60, 64, 67)[note] - 69) / 12))
        case "noise_bursts":
            x = (0.1 + 0.7 * t / 24) * (0.05 + 0.95 * np.exp(-(n % 14700) / 2205)) * u
        case _:
            x = np.column_stack(
                [0.45 * (1 + wave(3)) * np.sin(2 * np.pi * (100 * t + 80 * t * t)), 0.2 * (1 + 0.9 * wave(1.25)) * u]
            )
    return np.rint(32767 * x).astype("<i2"), rate


def tune(seed, seconds=7, rate=RATE):
    """Return plucked notes over noise. Register, tempo and brightness depend on the seed."""
    rng = np.random.default_rng(seed)
    base, beat, decay, tilt, hiss = rng.uniform((90, 0.15, 3, 0.7, 0.003), (500, 0.6, 15, 2.0, 0.05))
    t = np.arange(round(seconds * rate)) / rate
    hz = base * 2 ** (rng.integers(12, size=int(seconds / beat) + 1) / 12)[(t / beat).astype(int)]
    notes = sum(np.sin(2 * np.pi * h * hz * (t % beat)) / h**tilt for h in range(1, 5))
    return (0.25 * np.exp(-decay * (t % beat)) * (notes + 4 * hiss * rng.standard_normal(len(t)))).astype(np.float32)


def save(path, samples, rate=RATE, *, codec="pcm_s16le", form="wav", tags=None, options=None, codec_options=None):
    """Encode samples of shape (n,) or (n_channels, n)."""
    samples = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
    if (codec, layout) == ("libmp3lame", "stereo"):  # PyAV 19.2 cannot finish encoding these at a constant bit rate
        codec_options = {"abr": "1", "b": "128k"} | (codec_options or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as file, av.open(file, "w", format=form, options=options or {}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=rate, layout=layout, options={"strict": "-2"} | (codec_options or {}))
        if codec.startswith("wma"):
            stream.codec_context.bit_rate = 128_000
        for start in range(0, samples.shape[1], 4096):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[:, start : start + 4096]), "fltp", layout)
            frame.sample_rate, frame.pts = rate, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def save_mp3(path, samples, rate=RATE, **options):
    return save(path, samples, rate, codec="libmp3lame", form="mp3", **options)


def save_flac(path, samples, rate=RATE, **options):
    return save(path, samples, rate, codec="flac", form="flac", **options)


def cue_sheet(file, starts_s):
    """Return the sheet of Band D's album Live, given each title's start in whole seconds."""
    lines = ['PERFORMER "Band D"', 'TITLE "Live"', f'FILE "{file}" WAVE']
    for number, (title, start_s) in enumerate(starts_s.items(), 1):
        time = "{:02}:{:02}:00".format(*divmod(start_s, 60))
        lines += [f"  TRACK {number:02} AUDIO", f'    TITLE "{title}"', f"    INDEX 01 {time}"]
    return "\n".join(lines) + "\n"
