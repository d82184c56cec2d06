"""The files that people really have."""

import tracemalloc
import warnings

import av
import numpy as np
import pytest
import soundfile
from mutagen import apev2, id3

from signals import RATE, save, save_mp3, tune
from sonemap import load_audio, open_corpus
from sonemap.errors import UnusableAudio
from sonemap.io import audio

FORMATS = [
    ("mp3", "libmp3lame"),
    ("ipod", "aac"),
    ("adts", "aac"),
    ("ipod", "alac"),
    ("flac", "flac"),
    ("ogg", "vorbis"),
    ("ogg", "opus"),
    ("asf", "wmav2"),
    ("matroska", "flac"),
    ("wv", "wavpack"),
    ("tta", "tta"),
    *(("wav", f"pcm_{depth}") for depth in ("u8", "s16le", "s24le", "s32le", "f32le", "f64le")),
    ("aiff", "pcm_s16be"),
    ("au", "pcm_s16be"),
]
VBR = {
    "options": {"write_xing": "0", "id3v2_version": "0"},
    "codec_options": {"flags": "+qscale", "global_quality": "590"},
}


def sweep(seconds, rate=RATE):
    """A tone whose pitch tells the time: 200 Hz, plus 20 Hz a second."""
    t = np.arange(round(seconds * rate)) / rate
    return 0.5 * np.sin(2 * np.pi * (200 * t + 10 * t * t))


def time_at(waveform, second):
    """Read the sweep's clock at the middle of one second of it."""
    spectrum = np.abs(np.fft.rfft(waveform[second * RATE :][:RATE] * np.hanning(RATE), 8 * RATE))
    return (spectrum.argmax() / 8 - 200) / 20


def rms(waveform):
    return np.sqrt(np.mean(np.square(waveform)))


@pytest.mark.parametrize(("form", "codec"), FORMATS)
def test_every_format_decodes_under_the_wrong_suffix_and_its_excerpt_is_in_place(tmp_path, form, codec):
    rate = 48000 if codec == "opus" else RATE
    path = save(tmp_path / "song.MP3", np.tile(sweep(16, rate), (2, 1)), rate, codec=codec, form=form)
    with warnings.catch_warnings(action="error"):
        whole, sample_rate = load_audio(path)
    assert (whole.dtype, whole.ndim, sample_rate) == (np.float32, 1, RATE)
    assert len(whole) / RATE == pytest.approx(16, abs=0.1)
    lossy = codec in ("libmp3lame", "aac", "vorbis", "opus", "wmav2")  # these encoders shave up to half a decibel
    assert 20 * np.log10(rms(whole) / rms(sweep(16))) == pytest.approx(0, abs=1 if lossy else 0.01)

    central, placed = audio.decode(path, duration_s=6), audio.decode(path, start_s=7, duration_s=6)
    assert (len(central.waveform), central.problems, placed.problems) == (6 * RATE, [], [])
    assert time_at(central.waveform, 0) == pytest.approx(5.5, abs=0.1)
    # Skipping packets must give the samples that decoding from the top gives. AAC fills some bands with fresh noise.
    np.testing.assert_allclose(
        placed.waveform[999:-999], whole[7 * RATE : 13 * RATE][999:-999], atol=0.01 if codec in ("aac", "opus") else 0
    )


@pytest.mark.parametrize("rate", [8000, 22050, 48000, 192000])
def test_any_rate_becomes_44100(tmp_path, rate):
    waveform, _ = load_audio(save(tmp_path / "a.wav", sweep(3, rate), rate))
    np.testing.assert_allclose(waveform[999:-999], sweep(3)[999:-999], atol=1e-3)


@pytest.mark.parametrize("n_channels", [1, 2, 6])
def test_channels_are_averaged_and_nothing_is_clipped(tmp_path, n_channels):
    channels = np.array([9 * tune(seed, 1) for seed in range(n_channels)])
    np.testing.assert_allclose(
        load_audio(save(tmp_path / "a.wav", channels, codec="pcm_f32le"))[0], channels.mean(axis=0), atol=1e-6
    )


def test_the_first_audio_stream_is_taken_from_among_pictures_and_others(tmp_path):
    with av.open(str(tmp_path / "a.mka"), "w", format="matroska") as container:
        cover = container.add_stream("mjpeg", width=16, height=16, pix_fmt="yuvj420p")
        streams = [container.add_stream("pcm_f32le", rate=RATE, layout="mono") for _ in range(2)]
        container.mux(cover.encode(av.VideoFrame(16, 16, "rgb24")) + cover.encode(None))
        for seed, stream in enumerate(streams):
            frame = av.AudioFrame.from_ndarray(tune(seed, 1)[None], "flt", "mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
    np.testing.assert_array_equal(load_audio(tmp_path / "a.mka")[0], tune(0, 1))


def test_opposite_phase_is_not_silence(tmp_path):
    path = save(tmp_path / "a.wav", [tune(0), -tune(0)])
    with pytest.warns(UserWarning, match="a.wav: its channels are in opposite phase"):
        assert rms(load_audio(path)[0]) == pytest.approx(rms(tune(0)), rel=0.01)


@pytest.mark.parametrize("kind", ["no length header", "joined", "wrong length"])
def test_the_excerpt_is_central_whatever_the_header_says(tmp_path, kind):
    path, sound = tmp_path / "a.mp3", sweep(40)
    if kind == "no length header":
        sound[: 5 * RATE] = np.random.default_rng(0).uniform(-1, 1, 5 * RATE)  # so the first frames' bit rate misleads
        save_mp3(path, sound, **VBR)
    elif kind == "joined":
        path.write_bytes(b"".join(save_mp3(path, part).read_bytes() for part in np.split(sound, [8 * RATE])))
    else:
        content = bytearray(save_mp3(path, sound).read_bytes())
        frame_count = content.index(b"Info") + 8
        content[frame_count : frame_count + 4] = (9000).to_bytes(4)
        path.write_bytes(content)
    excerpt = audio.decode(path, duration_s=10).waveform
    assert len(excerpt) == 10 * RATE
    assert time_at(excerpt, 0) == pytest.approx(15.5, abs=0.15)
    with warnings.catch_warnings(action="ignore"):
        assert len(load_audio(path)[0]) / RATE == pytest.approx(40, abs=0.2)


@pytest.mark.parametrize(
    ("form", "codec"), [("mp3", "libmp3lame"), ("flac", "flac"), ("wav", "pcm_s16le"), ("ogg", "vorbis")]
)
def test_a_file_cut_short_is_used_with_one_warning(tmp_path, form, codec):
    path = save(tmp_path / "cut.bin", [tune(0, 20)] * 2, codec=codec, form=form)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    with pytest.warns(UserWarning, match="cut.bin: .*(cut short|damaged)") as caught:
        assert len(load_audio(path)[0]) / RATE == pytest.approx(10, abs=1.5)
    assert len(caught) == 1


@pytest.mark.parametrize("kind", ["junk", "format"])
def test_damage_midway_is_passed_over_with_one_warning(tmp_path, kind):
    path = tmp_path / "odd.mp3"
    first = save_mp3(path, sweep(8), **VBR).read_bytes()
    second = save_mp3(path, [sweep(8, 22050)] * 2, 22050, **VBR).read_bytes() if kind == "format" else first
    path.write_bytes(first + (np.random.default_rng(0).bytes(9000) if kind == "junk" else b"") + second)
    with pytest.warns(UserWarning, match="odd.mp3: .*(damaged|format changes)") as caught:
        waveform, _ = load_audio(path)
    assert len(caught) == 1
    assert len(waveform) / RATE == pytest.approx(16, abs=0.4)
    assert time_at(waveform, 12) == pytest.approx(4.5, abs=0.4)


def test_vorbis_that_switches_block_size_is_counted_right(tmp_path):
    time = np.arange(80 * RATE)
    drums = np.random.default_rng(0).normal(0, 0.2, len(time)) * np.exp(-(time % 5000) / 200) + 0.1 * np.sin(time / 9)
    with soundfile.SoundFile(path := tmp_path / "drums.ogg", "w", RATE, 1) as file:  # libvorbis, as rippers use
        for second in drums.reshape(80, -1):
            file.write(second)
    excerpt = audio.decode(path)
    assert not excerpt.problems
    np.testing.assert_allclose(excerpt.waveform, soundfile.read(path)[0][25 * RATE : 55 * RATE], atol=1e-5)


def test_a_playlist_with_an_audio_suffix_opens_nothing_else(tmp_path, monkeypatch):
    other = save_mp3(tmp_path / "other.mp3", tune(0))
    monkeypatch.chdir(tmp_path)
    for text in (
        "ffconcat version 1.0\nfile other.mp3\n",
        f"#EXTM3U\n#EXT-X-TARGETDURATION:7\n#EXTINF:7,\n{other}\n#EXT-X-ENDLIST\n",
    ):
        (tmp_path / "list.mp3").write_text(text)
        with pytest.raises(UnusableAudio, match="not audio"):
            load_audio(tmp_path / "list.mp3")


PICTURE = b"\xff\xd8\xff\xe0" + np.random.default_rng(0).bytes(200_000)


def id3v2_with_a_picture(*, footer=False):
    frame = b"\0image/jpeg\0\3\0" + PICTURE
    frame = b"APIC" + id3.BitPaddedInt.to_str(len(frame)) + b"\0\0" + frame
    header = b"\4\0" + (b"\x10" if footer else b"\0") + id3.BitPaddedInt.to_str(len(frame))
    return b"ID3" + header + frame + (b"3DI" + header if footer else b"")


@pytest.mark.parametrize(("form", "codec"), [*FORMATS[:9], ("wav", "pcm_s16le"), ("aiff", "pcm_s16be")])
@pytest.mark.parametrize("tag", ["ID3v2 in front", "ID3v2 behind", "APEv2 and ID3v1"])
def test_a_picture_in_a_tag_around_any_audio_changes_nothing(tmp_path, form, codec, tag):
    rate = 48000 if codec == "opus" else RATE
    path = save(tmp_path / "a.mp3", [sweep(4, rate)] * 2, rate, codec=codec, form=form)
    bare, content = audio.decode(path, duration_s=2), path.read_bytes()
    if tag == "APEv2 and ID3v1":
        items = apev2.APEv2()
        items["Cover Art (Front)"] = apev2.APEValue(b"a.jpg\0" + PICTURE, apev2.BINARY)
        items.save(path)
        path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    else:
        path.write_bytes(
            id3v2_with_a_picture() + content if "front" in tag else content + id3v2_with_a_picture(footer=True)
        )
    tagged = audio.decode(path, duration_s=2)
    assert tagged.problems == []
    np.testing.assert_array_equal(tagged.waveform, bare.waveform)


@pytest.mark.parametrize("kind", ["chained Vorbis", "chained Opus", 0, 0x7FFFF000, 0xFFFFFFDB])
def test_chained_ogg_and_a_wav_from_a_pipe_are_not_damaged(tmp_path, kind):
    path, sound = tmp_path / "a", np.tile(sweep(12, 48000), (2, 1))
    if isinstance(kind, str):
        links = np.split(sound, [3 * 48000], axis=1)
        codec = kind.split()[1].lower()
        path.write_bytes(b"".join(save(path, link, 48000, codec=codec, form="ogg").read_bytes() for link in links))
    else:
        header, mark, data = save(path, sound, 48000).read_bytes().partition(b"data")
        sizes = (size.to_bytes(4, "little") for size in (kind + 36, kind))
        path.write_bytes(b"RIFF" + next(sizes) + header[8:] + mark + next(sizes) + data[4:])
    excerpt = audio.decode(path, duration_s=4)
    assert excerpt.problems == []
    assert time_at(excerpt.waveform, 0) == pytest.approx(4.5, abs=0.1)


@pytest.mark.parametrize(("form", "codec"), [("wav", "pcm_s16le"), ("ac3", "ac3")])
def test_surround_with_silent_channels_is_as_loud_as_its_stereo(tmp_path, form, codec):
    stereo = [tune(0, 2), tune(1, 2)]
    path = save(tmp_path / "a", stereo + [np.zeros(2 * RATE)] * 4, codec=codec, form=form)
    assert rms(load_audio(path)[0]) == pytest.approx(rms(np.mean(stereo, axis=0)), rel=0.02)


def test_dsdiff_is_analysed_and_a_rare_format_is_never_passed_over(tmp_path):
    def chunk(name, content):
        return name + len(content).to_bytes(8) + content

    rate = 64 * RATE
    ones = np.floor(np.cumsum(0.5 + 0.4 * np.sin(2 * np.pi * 440 * np.arange(rate + 1) / rate)))  # sigma-delta
    sound = chunk(b"FS  ", rate.to_bytes(4)) + chunk(b"CHNL", b"\0\1C   ") + chunk(b"CMPR", b"DSD \1-")
    parts = chunk(b"FVER", b"\1\5\0\0") + chunk(b"PROP", b"SND " + sound)
    bits = np.packbits(np.diff(ones).astype(bool)).tobytes() * 7
    (tmp_path / "a.DFF").write_bytes(chunk(b"FRM8", b"DSD " + parts + chunk(b"DSD ", bits)))
    save(tmp_path / "b.voc", tune(0), form="voc")
    (tmp_path / "c.tak").write_bytes(b"tBaK" + bytes(99))
    (tmp_path / "d.mid").write_bytes(b"MThd" + bytes(99))
    corpus = open_corpus(tmp_path)
    assert (corpus.paths, list(corpus.skipped), corpus.warnings) == (["a.DFF", "b.voc"], ["c.tak", "d.mid"], {})
    assert np.abs(np.fft.rfft(load_audio(tmp_path / "a.DFF")[0][:RATE])).argmax() == 440


def test_a_long_mix_takes_no_more_memory_and_past_the_limit_is_refused(tmp_path):
    minute = save_mp3(tmp_path / "a.mp3", tune(0, 60, 8000), 8000, options=VBR["options"]).read_bytes()
    peaks = []
    for minutes in (1, 120):
        (tmp_path / "a.mp3").write_bytes(minute * minutes)
        tracemalloc.start()
        assert len(audio.decode(tmp_path / "a.mp3").waveform) == 30 * RATE
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    (tmp_path / "a.mp3").write_bytes(minute * 190)
    with pytest.raises(UnusableAudio, match=r"lasts 3\.2 hours, and the limit is 3"):
        load_audio(tmp_path / "a.mp3")
