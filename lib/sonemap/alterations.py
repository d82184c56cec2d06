"""Changing one thing about a sound, to see which features notice. Every waveform here is mono, at 44100 Hz."""

import io
from collections.abc import Callable

import numpy as np

from sonemap import checks
from sonemap.waveform import SAMPLE_RATE, checked, resample

SLOWER = 0.8  # of the tempo
TILT_DB_PER_OCTAVE = 2.0
GAIN_DB = 6.0
FRAME, FADE, FRAMES_SHUFFLED = 4096, 256, 64  # 93 ms, 6 ms, and the 5.9 s of one rhythm segment


def as_mp3(waveform: np.ndarray, sample_rate: int = SAMPLE_RATE, bit_rate: int = 64_000) -> bytes:
    """Return the sound as a mono MP3 at a constant bit rate."""
    import av

    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(waveform, np.float32)[None], "fltp", "mono")
    frame.sample_rate, frame.pts = sample_rate, 0
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        # LAME's own default quality. It moves the results, so it is not left to the release of FFmpeg.
        stream = container.add_stream("libmp3lame", sample_rate, {"compression_level": "3"}, layout="mono")
        stream.bit_rate = bit_rate
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def through_mp3(waveform: np.ndarray, *, bit_rate: int, sample_rate: int) -> np.ndarray:
    """Return the sound after it has been saved as a mono MP3 at a constant bit rate, and read again."""
    import av

    waveform, peak = checked(waveform, SAMPLE_RATE)
    is_faint = 0 < peak < 0.01
    gain = 0.01 / np.abs(waveform).max() if is_faint else 1  # the encoder would turn a very faint clip into silence
    samples = resample(gain * waveform, SAMPLE_RATE, sample_rate).astype(np.float32)
    with av.open(io.BytesIO(as_mp3(samples, sample_rate, bit_rate)), "r", format="mp3") as container:
        decoded = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return resample(decoded[: len(samples)], sample_rate, SAMPLE_RATE) / np.float32(gain)


def stretched(waveform: np.ndarray, tempo: float) -> np.ndarray:
    """Return the sound at `tempo` times its speed, with its pitch and its power kept, by a phase vocoder."""
    import librosa  # its first call takes seconds

    waveform, _ = checked(waveform, SAMPLE_RATE)
    tempo = checks.number(tempo, "tempo", 0.01, 100)
    # Phases add up to a million radians. In single precision their rounding makes features differ between machines.
    return _with_power_of(waveform, librosa.effects.time_stretch(waveform.astype(float), rate=tempo))


def stretched_and_restored(waveform: np.ndarray) -> np.ndarray:
    """Return the sound at its own tempo, but with the smearing that two passes through the phase vocoder leave."""
    restored = stretched(stretched(waveform.astype(float), SLOWER), 1 / SLOWER)
    return np.resize(restored, len(waveform)).astype(waveform.dtype)


def tilted(waveform: np.ndarray, db_per_octave: float) -> np.ndarray:
    """Return the sound made brighter between 125 Hz and 8 kHz, with its power kept."""
    waveform, _ = checked(waveform, SAMPLE_RATE)
    db_per_octave = checks.number(db_per_octave, "db_per_octave")
    size = 2 ** len(waveform).bit_length()  # the next power of two
    octaves = np.log2(np.clip(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 125, 8000) / 1000)
    spectrum = np.fft.rfft(waveform, size) * 10 ** (db_per_octave * octaves / 20)
    return _with_power_of(waveform, np.fft.irfft(spectrum, size)[: len(waveform)])


def shuffled(waveform: np.ndarray, *, seed: int = 0) -> np.ndarray:
    """Return the sound with its 93 ms frames in random order within each 5.9 s: the same sounds with no rhythm."""
    waveform, _ = checked(waveform, SAMPLE_RATE)
    rng = np.random.default_rng(checks.seed(seed))
    n_frames = len(waveform) // FRAME
    order = np.arange(n_frames)
    for first in range(0, n_frames, FRAMES_SHUFFLED):
        rng.shuffle(order[first : first + FRAMES_SHUFFLED])
    # Each frame fades out under the start of the next, since a plain cut would click.
    fade_in = np.sin(np.linspace(0, np.pi / 2, FADE))
    window = np.concatenate([fade_in, np.ones(FRAME - FADE), fade_in[::-1]])
    padded, out = np.pad(waveform, (0, FADE)), np.zeros(len(waveform) + FADE, waveform.dtype)
    for place, frame in enumerate(order):
        source, target = frame * FRAME, place * FRAME
        out[target : target + len(window)] += window * padded[source : source + len(window)]
    out[n_frames * FRAME :] += padded[n_frames * FRAME :]
    return out[: len(waveform)]


def _with_power_of(original: np.ndarray, altered: np.ndarray) -> np.ndarray:
    return (altered * (original.std() / (altered.std() or 1))).astype(original.dtype)


Alteration = Callable[[np.ndarray], np.ndarray]

ENCODINGS: dict[str, Alteration] = {
    "as supplied": lambda waveform: waveform,
    "32 kbit/s": lambda waveform: through_mp3(waveform, bit_rate=32_000, sample_rate=44100),  # the level paper's
    "32 kbit/s at 16 kHz": lambda waveform: through_mp3(waveform, bit_rate=32_000, sample_rate=16000),
}
CHANGES: dict[str, Alteration] = {
    "nothing": lambda waveform: waveform,
    "tempo": lambda waveform: stretched(waveform, SLOWER),
    "order of frames": shuffled,
    "equalisation": lambda waveform: tilted(waveform, TILT_DB_PER_OCTAVE),
    "gain": lambda waveform: waveform * 10 ** (GAIN_DB / 20),
    "tempo there and back": stretched_and_restored,
    "starting point": lambda waveform: np.roll(waveform, 3 * SAMPLE_RATE),
}
