"""Decoding a file, or an excerpt of it, to mono at 44100 Hz."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av
import numpy as np

from sonemap.errors import UnusableAudio
from sonemap.io import EXCERPT_S, stream
from sonemap.io.stream import DAMAGED
from sonemap.waveform import SAMPLE_RATE, checked, resample

MAX_DECODED_S = 3 * 3600
SILENT_CHANNEL = 1e-6  # of the strongest channel's energy; a lossy codec leaves a little noise in an empty one


@dataclass
class Decoded:
    """Mono audio at 44100 Hz, with what was amiss in the file."""

    waveform: np.ndarray
    problems: list[str] = field(default_factory=list)


def load_audio(path: str | Path, *, mono: bool = True) -> tuple[np.ndarray, int]:
    """Decode a whole file, of up to three hours: the mean of its first audio stream's channels.

    In a file with more than two, silent channels do not count.

    Parameters
    ----------
    path : str or Path
        An audio file in any common format.
    mono : bool
        False keeps the channels apart.

    Returns
    -------
    waveform : np.ndarray, shape (n_samples,) or (n_channels, n_samples), float32
        Full scale is 1, and nothing is clipped.
    sample_rate : int
        Always 44100.

    Raises
    ------
    UnusableAudio
        If nothing can be decoded. Damage that leaves some audio gives one warning instead.
    """
    try:
        decoded = decode(Path(path), start_s=0, duration_s=np.inf) if mono else _each_channel(Path(path))
    except UnusableAudio as error:
        raise UnusableAudio(f"{path}: {error}") from None
    except OSError as error:
        raise UnusableAudio(f"{path}: cannot be read ({error.strerror})") from None
    if decoded.problems:
        warnings.warn(f"{path}: {'; '.join(decoded.problems)}", stacklevel=2)
    return decoded.waveform, SAMPLE_RATE


def decode(
    path: Path,
    *,
    start_s: float | None = None,
    duration_s: float = EXCERPT_S,
    limit_s: float = MAX_DECODED_S,
    length_s: float | None = None,
    channel: int | None = None,
) -> Decoded:
    """Decode `duration_s` from `start_s`, or from the middle of the file. Memory grows with the excerpt only.

    The file is measured first if need be, unless its `length_s` is known.
    The result is the channels' mean, or one `channel`.
    """
    problems: list[str] = []
    total_s = length_s or np.inf
    if not length_s and (start_s is None or duration_s > limit_s):
        total_s = stream.measure(path, problems).seconds
    if min(duration_s, total_s - (start_s or 0)) > limit_s:
        raise UnusableAudio(f"lasts {total_s / 3600:.1f} hours, and the limit is {limit_s / 3600:g}")

    def cut(total_s: float, *, skip: bool, channel: int | None = channel) -> tuple[np.ndarray, np.ndarray]:
        begin_s = max(total_s - duration_s, 0) / 2 if start_s is None else start_s
        return _cut(path, begin_s, duration_s, problems, skip=skip, channel=channel)

    waveform, energies = cut(total_s, skip=True)
    skip = len(waveform) >= (min(duration_s, total_s) - 0.1) * SAMPLE_RATE and DAMAGED not in problems
    if not skip and (total_s > duration_s if start_s is None else start_s > 0):  # counting packets was not safe
        total_s = stream.measure_by_decoding(path, problems)
        waveform, energies = cut(total_s, skip=False)
    if not len(waveform):
        cause = f"ends before start_s ({start_s:g} s)" if start_s else "holds no audio"
        raise UnusableAudio("cannot be decoded: damaged or copy-protected" if DAMAGED in problems else cause)
    checked(waveform, SAMPLE_RATE)
    if channel is None and np.einsum("i,i", waveform, waveform) / SAMPLE_RATE < 1e-3 * energies.mean():
        problems.append("its channels are in opposite phase and cancel; using the strongest alone")
        waveform, _ = cut(total_s, skip=skip, channel=int(energies.argmax()))
    elif channel is None and len(energies) > 2 and energies.any():
        waveform *= len(energies) / np.count_nonzero(energies > SILENT_CHANNEL * energies.max())
    if start_s is not None and len(waveform) / SAMPLE_RATE + 0.1 < duration_s < np.inf:
        problems.append(f"only {len(waveform) / SAMPLE_RATE:.1f} s of the {duration_s:g} s asked for are there")
    return Decoded(waveform, list(dict.fromkeys(problems)))


def _each_channel(path: Path) -> Decoded:
    with stream.opened(path) as (_, first):
        n_channels = first.codec_context.layout.nb_channels
    decoded = [decode(path, start_s=0, duration_s=np.inf, channel=channel) for channel in range(n_channels)]
    return Decoded(np.stack([one.waveform for one in decoded]), decoded[0].problems)


def channels(frames: Iterable[Any]) -> Iterator[tuple[np.ndarray, int]]:
    """Yield decoded frames in large pieces of shape (n_samples, n_channels), each with its sample rate."""
    for (rate, n_channels, _), group in itertools.groupby(frames, _form):
        yield from ((samples.reshape(-1, n_channels), rate) for samples in _as_float(group))


def _cut(
    path: Path, start_s: float, duration_s: float, problems: list[str], *, skip: bool, channel: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return one channel of an excerpt, or their mean, and each channel's energy."""
    end_s = start_s + duration_s
    frames = itertools.takewhile(lambda item: item[0] < end_s, stream.frames(path, start_s if skip else 0, problems))
    wanted = (item for item in frames if item[0] + item[1].samples / item[1].sample_rate > start_s)
    runs, energies = list[np.ndarray](), np.zeros(1)
    for (rate, n_channels, _), group in itertools.groupby(wanted, lambda item: _form(item[1])):
        if runs:
            problems.append("its format changes midway")
        time_s, first = next(group)
        mix = np.full(n_channels, 1 / n_channels) if channel is None else np.eye(n_channels)[channel % n_channels]
        energies = np.pad(energies, (0, max(n_channels - len(energies), 0)))
        pieces = []
        for samples in _as_float(itertools.chain([first], (frame for _, frame in group))):
            samples = samples.reshape(-1, n_channels)
            with np.errstate(invalid="ignore", over="ignore"):  # such samples are refused afterwards
                pieces.append(samples @ mix.astype(np.float32))
                energies[:n_channels] += np.vecdot(samples.T, samples.T) / rate
        run = np.concatenate(pieces)[max(round((start_s - time_s) * rate), 0) :]
        runs.append(resample(run, rate, SAMPLE_RATE))
    waveform = runs[0] if len(runs) == 1 else np.concatenate([np.zeros(0, np.float32), *runs])
    return waveform[: round(min(duration_s, MAX_DECODED_S) * SAMPLE_RATE)], energies


def _form(frame: Any) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _as_float(frames: Iterator[Any]) -> Iterator[np.ndarray]:
    """Yield interleaved float samples in large pieces: converting frame by frame costs as much as decoding."""
    queue, converter = av.AudioFifo(), av.AudioResampler(format="flt")
    for frame in itertools.chain(frames, [None]):
        if frame is not None:
            frame.pts = None
            queue.write(frame)
        if queue.samples >= (1 if frame is None else 1 << 15):
            yield from (converted.to_ndarray() for converted in converter.resample(queue.read()))
