"""Decoding and tags, with PyAV alone.

Headers lie about length, so every position here is counted from the top of the stream. Where packets state their own
length in samples, those before an excerpt are counted without being decoded.
"""

import itertools
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import av
import numpy as np

from sonemap.errors import UnusableAudio
from sonemap.io import EXCERPT_S, LABELS
from sonemap.waveform import SAMPLE_RATE, checked, resample

MAX_DECODED_S = 3 * 3600

# Only containers that hold their own audio, and no protocol: a playlist named .mp3 can open nothing else.
_FORMATS = "aac,ac3,aiff,ape,asf,au,caf,dsf,eac3,flac,matroska,mov,mp3,mpc,mpc8,ogg,tta,w64,wav,wv"
_OPEN: dict[str, Any] = {"container_options": {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}}
if hasattr(av.container.Container, "metadata_errors"):  # PyAV 18; later releases have no such option
    _OPEN["metadata_errors"] = "replace"
_COUNTABLE = ("mp3", "mp2", "aac", "flac", "alac", "pcm_", "vorbis", "opus")
_LONGEST_VORBIS_BLOCK = 8192
_RUN_IN_S = 1.0  # decoded and dropped before an excerpt, so that the decoder has settled
# What rippers write when they do not know, and text that did not survive decoding.
_NO_LABEL = re.compile(r"^(|\W?unknown\W?|unknown (artist|album|genre)|various artists)$|[\ufffd\ud800-\udfff]", re.I)
_DAMAGED = "damaged in places; using what decodes"


@dataclass
class Decoded:
    """Mono audio at 44100 Hz, with what was amiss in the file."""

    waveform: np.ndarray
    problems: list[str] = field(default_factory=list)


def load_audio(path: str | Path) -> tuple[np.ndarray, int]:
    """Decode a whole file, of up to three hours: the mean of its first audio stream's channels.

    Parameters
    ----------
    path : str or Path
        An audio file in any common format.

    Returns
    -------
    waveform : np.ndarray, shape (n_samples,), float32
        Full scale is 1, and nothing is clipped.
    sample_rate : int
        Always 44100.

    Raises
    ------
    UnusableAudio
        If nothing can be decoded. Damage that leaves some audio gives one warning instead.
    """
    try:
        decoded = decode(Path(path), start_s=0, duration_s=np.inf)
    except UnusableAudio as error:
        raise UnusableAudio(f"{path}: {error}") from None
    except OSError as error:
        raise UnusableAudio(f"{path}: cannot be read ({error.strerror})") from None
    if decoded.problems:
        warnings.warn(f"{path}: {'; '.join(decoded.problems)}", stacklevel=2)
    return decoded.waveform, SAMPLE_RATE


def read_tags(path: Path) -> dict[str, str]:
    """Return those of `LABELS` that the file has, without any that are not valid text."""
    with _opened(path) as (container, stream):
        found = {key.lower(): value for key, value in {**stream.metadata, **container.metadata}.items()}
    found.setdefault("artist", found.get("album_artist", ""))
    tags = {name: " ".join(found.get(name, "").split()) for name in LABELS}
    return {name: value for name, value in tags.items() if not _NO_LABEL.search(value)}


def decode(
    path: Path, *, start_s: float | None = None, duration_s: float = EXCERPT_S, limit_s: float = MAX_DECODED_S
) -> Decoded:
    """Decode `duration_s` from `start_s`, or from the middle of the file. Memory grows with the excerpt only."""
    problems: list[str] = []
    total_s = _count(path, problems) if start_s is None or duration_s > limit_s else np.inf
    if min(duration_s, total_s - (start_s or 0)) > limit_s:
        raise UnusableAudio(f"lasts {total_s / 3600:.1f} hours, and the limit is {limit_s / 3600:g}")

    def cut(total_s: float, *, skip: bool, channel: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        begin_s = max(total_s - duration_s, 0) / 2 if start_s is None else start_s
        return _cut(path, begin_s, duration_s, problems, skip=skip, channel=channel)

    waveform, energies = cut(total_s, skip=True)
    skip = len(waveform) >= (min(duration_s, total_s) - 0.1) * SAMPLE_RATE and _DAMAGED not in problems
    if not skip and (total_s > duration_s if start_s is None else start_s > 0):  # counting packets was not safe
        total_s = _count_by_decoding(path, problems)
        waveform, energies = cut(total_s, skip=False)
    if not len(waveform):
        cause = f"ends before start_s ({start_s:g} s)" if start_s else "holds no audio"
        raise UnusableAudio("cannot be decoded: damaged or copy-protected" if _DAMAGED in problems else cause)
    checked(waveform, SAMPLE_RATE)
    if np.einsum("i,i", waveform, waveform) / SAMPLE_RATE < 1e-3 * energies.mean():
        problems.append("its channels are in opposite phase and cancel; using the strongest alone")
        waveform, _ = cut(total_s, skip=skip, channel=int(energies.argmax()))
    if start_s is not None and len(waveform) / SAMPLE_RATE + 0.1 < duration_s < np.inf:
        problems.append(f"only {len(waveform) / SAMPLE_RATE:.1f} s of the {duration_s:g} s asked for are there")
    return Decoded(waveform, list(dict.fromkeys(problems)))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    # An open file, since PyAV would read a name such as "Op1:Allegro.mp3" as an address.
    with path.open("rb") as file:
        if not file.peek(1):
            raise UnusableAudio("the file is empty")
        try:
            container = av.open(file, "r", buffer_size=1 << 17, **_OPEN)
        except (av.FFmpegError, OSError):
            raise UnusableAudio("not audio in a known format, or only the start of a file") from None
        with container:
            if not container.streams.audio:
                raise UnusableAudio("has no audio stream")
            stream = container.streams.audio[0]
            codec = stream.codec_context
            if codec is None or codec.codec_tag in ("drms", "aavd", "enca"):
                raise UnusableAudio("is copy-protected (DRM), or uses a codec that FFmpeg lacks")
            yield container, stream


def _packets(container: Any, stream: Any, problems: list[str]) -> Iterator[Any]:
    """Yield the stream's packets, then an empty one that flushes the decoder."""
    for _ in range(100):  # a demuxer can often go on past junk
        try:
            packets = container.demux(stream)
            yield from _with_true_durations(packets) if stream.codec_context.name == "vorbis" else packets
            return
        except (av.FFmpegError, OSError):
            problems.append(_DAMAGED)


def _with_true_durations(packets: Iterator[Any]) -> Iterator[Any]:
    """Where Vorbis switches block size, FFmpeg understates a packet's duration, but has its end right."""
    last_end = None
    for packet in packets:
        end = None if packet.pts is None else packet.pts + (packet.duration or 0)
        if last_end is None:
            packet.duration = 0  # the first only primes the decoder
        elif end is not None and 0 < end - last_end <= _LONGEST_VORBIS_BLOCK:
            packet.duration = end - last_end
        last_end = end
        yield packet


def _countable(stream: Any) -> bool:
    exact_clock = stream.time_base and stream.time_base * (stream.codec_context.sample_rate or np.inf) <= 1
    return bool(exact_clock) and stream.codec_context.name.startswith(_COUNTABLE)


def _count(path: Path, problems: list[str]) -> float:
    """Return the true length in seconds, and note a file that ends before its header says."""
    with _opened(path) as (container, stream):
        promised_s = float((stream.duration or 0) * stream.time_base)
        if container.format.name in ("mp3", "aac") and not stream.start_time:
            promised_s = 0  # there is no length header: that figure is a guess from the bit rate
        ticks, ends_midway = 0, container.format.name == "ogg" and not _has_last_ogg_page(path)
        for packet in _packets(container, stream, problems) if _countable(stream) else ():
            ticks += packet.duration or 0
            ends_midway |= packet.is_corrupt
        total_s = float(ticks * stream.time_base)
        if container.format.name == "ogg" and 0 < total_s - promised_s < _LONGEST_VORBIS_BLOCK * stream.time_base:
            total_s = promised_s  # the last packet is padded, and the last page says where the music ends
    total_s = total_s or _count_by_decoding(path, problems)
    if total_s < promised_s - 0.5:
        problems.append(f"cut short: {total_s:.1f} s where its header says {promised_s:.1f} s")
    elif ends_midway:
        problems.append(f"cut short after {total_s:.1f} s")
    return total_s


def _has_last_ogg_page(path: Path) -> bool:
    """Ogg has no length header, but flags its last page."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - (1 << 17), 0))
        return bool(re.search(rb"OggS\x00[\x04-\x07]", file.read()))


def _count_by_decoding(path: Path, problems: list[str]) -> float:
    return sum(frame.samples / frame.sample_rate for _, frame in _frames(path, 0, problems))


def _frames(path: Path, from_s: float, problems: list[str]) -> Iterator[tuple[float, Any]]:
    """Yield each decoded frame with its time. Those well before `from_s` are left out where that is safe."""
    with _opened(path) as (container, stream):
        skip_to_s = from_s - _RUN_IN_S if _countable(stream) else 0
        now_s, tick_s = 0.0, float(stream.time_base)
        for packet in _packets(container, stream, problems):
            # The first packets are always decoded, since the decoder trims the encoder's delay from them.
            counting = _RUN_IN_S < now_s < skip_to_s + _RUN_IN_S / 2 and packet.duration and skip_to_s > _RUN_IN_S
            try:
                frames = () if counting and now_s < skip_to_s else packet.decode()
            except av.FFmpegError:
                frames = ()
                if not counting:
                    problems.append(_DAMAGED)
            if counting:
                now_s += packet.duration * tick_s
                continue
            for frame in frames:
                yield now_s, frame
                now_s += frame.samples / frame.sample_rate


def _cut(
    path: Path, start_s: float, duration_s: float, problems: list[str], *, skip: bool, channel: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return one channel of an excerpt, or their mean, and each channel's energy."""
    end_s = start_s + duration_s
    frames = itertools.takewhile(lambda item: item[0] < end_s, _frames(path, start_s if skip else 0, problems))
    wanted = (item for item in frames if item[0] + item[1].samples / item[1].sample_rate > start_s)
    runs, energies = list[np.ndarray](), np.zeros(1)
    for (rate, n_channels, _), group in itertools.groupby(wanted, _form):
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
                energies[:n_channels] += (samples.T @ samples).diagonal() / rate
        run = np.concatenate(pieces)[max(round((start_s - time_s) * rate), 0) :]
        runs.append(resample(run, rate, SAMPLE_RATE))
    waveform = runs[0] if len(runs) == 1 else np.concatenate([np.zeros(0, np.float32), *runs])
    return waveform[: round(min(duration_s, MAX_DECODED_S) * SAMPLE_RATE)], energies


def _form(item: tuple[float, Any]) -> tuple[int, int, str]:
    frame = item[1]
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
