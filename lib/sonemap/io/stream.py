"""A file's first audio stream, as packets and frames, with PyAV.

Headers lie about length, so every position here is counted from the top of the stream. Where packets state their own
length in samples, those before an excerpt are counted without being decoded.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av

from sonemap.errors import UnusableAudio
from sonemap.io.untagged import Untagged

DAMAGED = "damaged in places; using what decodes"

# Only containers that hold their own audio, and no protocol: a playlist named .mp3 can open nothing else.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,bonk,caf,dsf,dts,dtshd,eac3,flac,flv,iff,ircam,loas,matroska,mlp,mov,mp3,mpc,mpc8,"
    "mpeg,mpegts,nistsphere,ogg,oma,osq,qoa,rka,rm,shn,sox,tak,truehd,tta,voc,vqf,w64,wav,wavarc,wsd,wv,xwma"
)
_OPEN: dict[str, Any] = {"container_options": {"format_whitelist": FORMATS, "protocol_whitelist": "none"}}
if hasattr(av.container.Container, "metadata_errors"):  # PyAV 18; later releases always do this
    _OPEN["metadata_errors"] = "surrogateescape"
_COUNTABLE = ("mp3", "mp2", "aac", "flac", "alac", "pcm_", "vorbis", "opus", "wavpack", "tta")
_LONGEST_VORBIS_BLOCK = 8192
_RUN_IN_S = 1.0  # decoded and dropped before an excerpt, so that the decoder has settled


class Length(NamedTuple):
    seconds: float
    is_gapless: bool  # an MP3 whose padding is left out
    has_trailing_tag: bool  # in a format in which it could pass for packets


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """Give the container and its first audio stream."""
    # An open file, since PyAV would read a name such as "Op1:Allegro.mp3" as an address.
    with path.open("rb") as file:
        if not file.peek(1):
            raise UnusableAudio("the file is empty")
        try:
            container = av.open(Untagged(file), "r", buffer_size=1 << 17, **_OPEN)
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


def measure(path: Path, problems: list[str]) -> Length:
    """Return the true length, and note a file that ends before its header says."""
    with opened(path) as (container, stream), path.open("rb") as file:
        form, audio = container.format.name, Untagged(file)
        promised_s = float((stream.duration or 0) * stream.time_base)
        ticks, ends_midway, first, last = 0, False, list[Any](), deque[Any](maxlen=4)
        for packet in _packets(container, stream, problems) if _countable(stream) else ():
            ticks += packet.duration or 0
            ends_midway |= packet.is_corrupt
            (first if len(first) < 4 else last).append(packet)
        padding_s = _trimmed_s([*first, *last]) if form == "mp3" and stream.start_time else 0
        total_s = float(ticks * stream.time_base) - padding_s
        if form == "ogg":
            if 0 < total_s - promised_s < _LONGEST_VORBIS_BLOCK * stream.time_base:
                total_s = promised_s  # the last packet is padded, and the last page says where the music ends
            ends_midway |= not _has_last_ogg_page(audio)
        if form == "ogg" or (form in ("mp3", "aac") and not stream.start_time):
            promised_s = 0  # there is no length header: that figure is a guess
        if form == "wav" and _came_from_a_pipe(audio):
            promised_s, ends_midway = 0, False
        has_trailing_tag = form in ("mp3", "aac", "ac3", "eac3", "ogg") and audio.has_trailing_tag
    total_s = total_s or measure_by_decoding(path, problems)
    if total_s < promised_s - 0.5:
        problems.append(f"cut short: {total_s:.1f} s where its header says {promised_s:.1f} s")
    elif ends_midway:
        problems.append(f"cut short after {total_s:.1f} s")
    return Length(total_s, padding_s > 0, has_trailing_tag)


def measure_by_decoding(path: Path, problems: list[str]) -> float:
    return sum(frame.samples / frame.sample_rate for _, frame in frames(path, 0, problems))


def frames(path: Path, from_s: float, problems: list[str]) -> Iterator[tuple[float, Any]]:
    """Yield each decoded frame with its time. Those well before `from_s` are left out where that is safe."""
    with opened(path) as (container, stream):
        skip_to_s = from_s - _RUN_IN_S if _countable(stream) else 0
        now_s, tick_s = 0.0, float(stream.time_base)
        for packet in _packets(container, stream, problems):
            lasts_s = (packet.duration or 0) * tick_s
            # The first packets are always decoded, since the decoder trims the encoder's delay from them.
            counting = _RUN_IN_S < now_s < skip_to_s + _RUN_IN_S / 2 and skip_to_s > _RUN_IN_S
            counting = counting and 0 < lasts_s < from_s - now_s
            try:
                decoded = () if counting and now_s < skip_to_s else packet.decode()
            except av.FFmpegError:
                decoded = ()
                if not counting:
                    problems.append(DAMAGED)
            if counting:
                now_s += lasts_s
                continue
            for frame in decoded:
                yield now_s, frame
                now_s += frame.samples / frame.sample_rate


def _packets(container: Any, stream: Any, problems: list[str]) -> Iterator[Any]:
    """Yield the stream's packets, then an empty one that flushes the decoder."""
    for _ in range(100):  # a demuxer can often go on past junk
        try:
            packets = container.demux(stream)
            yield from _with_true_durations(packets) if stream.codec_context.name == "vorbis" else packets
            return
        except (av.FFmpegError, OSError):
            problems.append(DAMAGED)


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
    rate = stream.codec_context.sample_rate
    exact_clock = rate and stream.time_base and stream.time_base * rate <= 1
    return bool(exact_clock) and stream.codec_context.name.startswith(_COUNTABLE)


def _trimmed_s(packets: Iterable[Any]) -> float:
    """Return how much the decoder drops from these packets, as it does at both ends of a gapless MP3."""
    trimmed = 0
    for packet in packets:
        with suppress(av.FFmpegError):
            if packet.duration:
                kept = sum(frame.samples for frame in packet.decode())
                trimmed += packet.duration * packet.time_base - kept / Fraction(packet.stream.sample_rate)
    return float(trimmed)


def _has_last_ogg_page(audio: Untagged) -> bool:
    """Ogg has no length header, but flags its last page."""
    audio.seek(max(audio.size - (1 << 17), 0))
    return bool(re.search(rb"OggS\x00[\x04-\x07]", audio.read(1 << 17)))


def _came_from_a_pipe(wav: Untagged) -> bool:
    """A program that cannot go back to a WAV's header leaves the size there as nothing, or as 2 GB or more."""
    wav.seek(0)
    header = wav.read(8)
    return header.startswith(b"RIFF") and not 44 < int.from_bytes(header[4:], "little") < 0x7FFF0000
