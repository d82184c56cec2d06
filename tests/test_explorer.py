"""The explorer page in Chromium and Firefox, used with real keys and clicks."""

import re
import shutil
from urllib.parse import unquote, urlparse

import numpy as np
import pytest

from signals import HOSTILE_TITLE, ODD_NAMES, cue_sheet, save, save_flac, tune
from sonemap import THRESHOLD, auditory_spectrogram, make_playlist, open_corpus, train_som
from sonemap.maps.shifts import cluster_shifts, data_shifts
from sonemap.playlists.explorer import write_explorer

playwright = pytest.importorskip("playwright.sync_api")
axe = pytest.importorskip("axe_playwright_python.sync_playwright")
expect = playwright.expect
BROWSERS = {
    "chromium": shutil.which("chromium") or shutil.which("google-chrome"),
    "firefox": shutil.which("firefox-esr"),
}


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, tmp_path_factory):
    if not (program := BROWSERS[request.param]):
        pytest.skip(f"needs {request.param}")
    with playwright.sync_playwright() as driver:
        downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path_factory.mktemp("saved"))}
        options = {"channel": "moz-firefox", "firefox_user_prefs": downloads} if request.param == "firefox" else {}
        launched = getattr(driver, request.param).launch(executable_path=program, **options)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def emotify_page(emotify, tmp_path_factory):
    write_explorer(emotify, path := tmp_path_factory.mktemp("page") / "emotify.html")
    return path


@pytest.fixture(scope="module")
def album_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    for at, name in enumerate(["C# minor", "Røyksopp", "Third"]):
        save_flac(folder / f"music/{name}.flac", tune(at, 50 if at == 2 else 7))
    save_flac(folder / "music/disc.flac", np.concatenate([tune(5), tune(6)]))
    (folder / "music/disc.cue").write_text(cue_sheet("disc.flac", {"Opener": 0, "Encore": 7}))
    write_explorer(open_corpus(folder / "music"), folder / "page.html")
    return folder / "page.html"


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(), []
    page.set_default_timeout(15_000)
    # Firefox plays what is muted even on a machine with no sound device.
    page.add_init_script(
        "addEventListener('load', () => document.querySelectorAll('audio').forEach(a => a.muted = true))"
    )
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("dialog", lambda fault: faults.append(fault))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )

    def go_to(path, fragment=""):
        page.goto(path.as_uri() + fragment)
        return page

    yield go_to
    page.close()
    assert faults == []


def listed(page, selector):
    return page.eval_on_selector_all(f"{selector} .track", "buttons => buttons.map(b => +b.dataset.track)")


def enter(page, name, text):
    page.click(f"[name={name}]")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(str(text))


def choose(page, words):
    enter(page, "search", words)
    page.click("#tracks .track")


def set_level(page, level):
    page.focus("#level")
    for key in ["Home", *["ArrowRight"] * (level // 10 - 3)]:
        page.keyboard.press(key)


def click_unit(page, side, x, y, **options):
    panel = page.locator(".map").nth(side)
    height = int(panel.get_attribute("viewBox").split()[3])
    box = panel.locator(".cell").nth(x * height + y).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, **options)


def plays(page, track):
    page.wait_for_function(f"state.track === {track} && !player.paused && elapsed() > 0.05 && !player.error")


def to_the_end(page):
    page.focus("#position")
    page.keyboard.press("End")


def counts(page):
    return {kind: int(count) for count, kind in re.findall(r"(?m)^\W*(\d+) (\w+):", page.inner_text("#kinds"))}


def test_the_pages_shifts_are_the_librarys_and_account_for_every_track(visit, emotify_page, emotify):
    page, (source, target) = visit(emotify_page), (train_som(emotify.scaled(name)) for name in ("rp", "ssd"))
    page.click("summary")
    for radii, cumulative, percent, stable, outlier in [
        ((1, 1), True, True, 51, 30),
        ((1.5, 2), True, True, 60, 25),
        ((1, 1.5), False, False, 3, 2),
        ((0, 0), True, False, 2, 1),
    ]:
        page.select_option("[name=unit]", "percent" if percent else "count")
        page.select_option("[name=neighbours]", "near" if cumulative else "unit")
        for name, value in zip(
            ("sourceRadius", "targetRadius", "stable", "outlier"), (*radii, stable, outlier), strict=True
        ):
            enter(page, name, value)
        options = {"cumulative": cumulative, "percent": percent, "stable": stable, "outlier": outlier}
        found = data_shifts(
            source.positions, target.positions, source_radius=radii[0], target_radius=radii[1], **options
        )
        kinds = [kind.replace("none", "unclassed") for kind in found.kinds]
        assert page.evaluate("shifts.kinds") == kinds
        assert counts(page) == {kind: kinds.count(kind) for kind in ("stable", "adjacent", "outlier", "unclassed")}

    page.select_option("[name=mode]", "cluster")
    page.locator(".map").last.click()  # shifts now run from right to left
    for count in (2, 5, 8):
        enter(page, "clusters", count)
        found = cluster_shifts(target, source, count)
        assert page.evaluate("shifts.kinds") == found.kinds.tolist()
        pairs = np.array(re.findall(r"(\d+) of (\d+)", page.inner_text("#pairs")), int)
        np.testing.assert_allclose(pairs[:, 0] / np.maximum(pairs[:, 1], 1), found.confidence)


@pytest.mark.parametrize(
    ("name", "text", "used"), [("stable", "", 51), ("sourceRadius", "-1", 1), ("clusters", "20", 5)]
)
def test_a_setting_that_makes_no_sense_gets_a_message(visit, emotify_page, name, text, used):
    page = visit(emotify_page, "#mode=cluster" if name == "clusters" else "")
    if name != "clusters":
        page.click("summary")
    enter(page, name, text)
    expect(page.locator(f"#{name}-fault")).to_have_text(re.compile(f"Enter a .*number from .* is using {used}"))
    assert sum(counts(page).values()) == 400
    enter(page, name, 3)
    expect(page.locator(f"#{name}-fault")).to_be_hidden()


def test_selecting_by_keyboard_keeps_the_legend_and_survives_a_change_of_map(visit, emotify_page, emotify):
    page, som = visit(emotify_page), train_som(emotify.scaled("rp"))
    page.locator(".map").first.focus()
    for key in ("Enter", "ArrowRight", "ArrowDown", "Space", "ArrowDown"):
        page.keyboard.press(key)
    selected = np.flatnonzero(np.isin(som.units, [0, som.shape[1] + 1])).tolist()
    assert sorted(listed(page, "#tracks")) == selected
    assert sum(counts(page).values()) == len(selected)
    assert "column 2, row 3" in page.inner_text("#readout")
    assert "Rhythm Patterns" in page.inner_text(".legend")
    page.select_option("[name=left]", "chroma")
    assert sorted(listed(page, "#tracks")) == selected
    assert page.locator(".arrow").count() > 0
    colours = page.evaluate("[Object.values(data.shiftColours), data.key.colours]")
    assert not set(re.findall(r"#\w+", str(colours[0]))) & set(re.findall(r"#\w+", str(colours[1])))


def test_search_takes_keys_forgives_punctuation_and_sets_the_selection_aside(visit, emotify_page, emotify):
    page = visit(emotify_page)
    click_unit(page, 0, 0, 0)
    for words in ("yoria, jimmy", "jimmys rig", "JÍMMY’S"):
        enter(page, "search", words)
        assert emotify.names[listed(page, "#tracks")].tolist() == ["Arthur Yoria – Jimmy's Rig"]
    assert [panel.locator(".found").count() for panel in page.locator(".map").all()] == [1, 1]
    assert page.locator(".arrow").count() == 0
    page.keyboard.press("Tab")
    expect(page.locator("#tracks .track")).to_be_focused()
    enter(page, "search", "")
    assert page.locator(".arrow").count() > 0


def test_the_list_is_one_tab_stop_with_arrow_keys(visit, emotify_page):
    page = visit(emotify_page)
    page.click("#search")
    for key in ("Tab", "ArrowDown", "ArrowDown", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("state.track") == 2
    expect(page.locator("[name=left]")).to_be_focused()


def test_holding_the_position_slider_at_its_end_skips_one_song_only(visit, album_page):
    page = visit(album_page, "#view=listen")
    choose(page, "third")
    songs, box = listed(page, "#playlist"), page.locator("#position").bounding_box()
    plays(page, songs[0])
    page.mouse.move(box["x"] + 8, box["y"] + box["height"] / 2)
    page.mouse.down()
    for beyond in range(-6, 6):
        page.mouse.move(box["x"] + box["width"] + beyond, box["y"] + box["height"] / 2)
        page.wait_for_timeout(40)
    assert page.evaluate("state.track") == songs[0]
    page.mouse.up()
    plays(page, songs[1])


def test_both_maps_share_one_stated_scale(visit, emotify_page, emotify):
    page, soms = visit(emotify_page), [train_som(emotify.scaled(name)) for name in ("rp", "ssd")]
    assert f"{max(som.hits.max() for som in soms)} would fill a unit" in page.inner_text(".legend")
    for layer, unit in {"density": "tracks to a unit", "umatrix": "times this map", "stability": "units apart"}.items():
        for side in ("left", "right"):
            page.select_option(f"[name={side}Layer]", layer)
        left, right = (re.search(rf"([\d.]+) {unit}", text)[1] for text in page.locator(".legend").all_inner_texts())
        assert left == right
        assert len(set(page.eval_on_selector_all(".cell", "cells => cells.map(c => getComputedStyle(c).fill)"))) > 20


def test_the_slider_shows_the_librarys_playlists_and_keeps_the_focus(visit, emotify_page, emotify):
    page = visit(emotify_page)
    page.click("text=Listen at a level")
    enter(page, "search", "leoni demons")
    for _ in range(2):
        page.keyboard.press("Enter")
    expect(page.locator("#tracks .track")).to_be_focused()
    songs = {level: make_playlist(emotify, "rock/3.mp3", level, with_seeds=True) for level in (30, 40, 80)}
    quietest, quiet, loud = ([emotify.tracks.index(song.track) for song in one] for one in songs.values())
    assert listed(page, "#playlist") == loud
    set_level(page, 40)
    expect(page.get_by_role("slider", name="Listening level")).to_be_focused()
    assert listed(page, "#playlist") == quiet
    assert set(listed(page, "#gone")) == set(quietest) - set(quiet)
    assert page.locator(".came").count() == len(set(quiet) - set(quietest)) > 0
    assert page.inner_text("#no-audio code") == "sonemap fetch emotify"
    assert "`" not in page.inner_text("footer")


def test_reload_a_shared_address_and_back_bring_controls_and_pictures_together(visit, emotify_page, album_page):
    def look():
        values = page.eval_on_selector_all("[name]:is(input, select)", "all => all.map(control => control.value)")
        return values, page.inner_text("main"), page.inner_text("#now"), page.inner_html(".map")

    page = visit(emotify_page)
    page.select_option("[name=right]", "ascc@40")
    click_unit(page, 1, 2, 2)
    page.click("#tracks .track")
    page.click("text=Listen at a level")
    set_level(page, 50)
    page.reload()
    listening, address = look(), page.url
    assert "at 50 dB" in page.inner_text("#playlistTitle")
    page.click("text=Compare maps")
    page.select_option("[name=left]", "rh")
    page.reload()
    comparing = look()
    assert "From ASCC at 40 dB to RH" in page.inner_text("#shifts")

    visit(album_page).evaluate("history.back()")
    page.wait_for_function("document.title.includes('emotify') && document.readyState === 'complete'")
    assert look() == comparing
    page.evaluate("history.back()")
    page.wait_for_function("$('shifts').textContent.includes('to RP') && control('left').value === 'rp'")
    visit(album_page).goto(address)
    assert look() == listening
    visit(album_page)
    visit(emotify_page, "#left=nothing&level=55&stable=-1&selected=zzzz.0&seed=gone.mp3&view=x")
    assert page.inner_text("#shifts") == "From RP to SSD: all 400 tracks"
    assert "other tracks" in page.inner_text("#trouble")


def test_a_playlist_plays_through_and_stays_as_it_is(visit, album_page):
    page = visit(album_page, "#view=listen")
    choose(page, "royksopp")
    songs = listed(page, "#playlist")
    assert len(songs) == 5
    for song in songs:  # cue tracks among them
        plays(page, song)
        assert page.evaluate("elapsed()") < 5  # even the long one, from its start
        to_the_end(page)
    page.wait_for_function("player.paused")
    page.locator("#playlist .track").nth(2).dblclick()
    plays(page, songs[2])
    page.click("#next")
    plays(page, songs[3])
    assert listed(page, "#playlist") == songs
    page.locator("#playlist .alike").first.dblclick()
    plays(page, songs[1])
    assert listed(page, "#playlist")[0] == songs[1]


def test_the_spectrum_is_the_models_and_the_slider_leaves_the_volume_alone(visit, album_page):
    page = visit(album_page, "#view=listen")
    choose(page, "minor")
    page.focus("#volume")
    page.keyboard.press("ArrowLeft")
    for level in (40, 100):
        set_level(page, level)
        heard = np.percentile(auditory_spectrogram(tune(0), 44100, peak_db_spl=level), 90, axis=0)
        drawn = 10 ** np.array(page.evaluate("spectrumOf(state.track, state.level)"))
        np.testing.assert_allclose(drawn, heard, rtol=0.25, atol=0.003)
        n_bands = re.match(rf"At {level} dB, (\d+) of 53", page.inner_text("#audible"))[1]
        assert int(n_bands) == pytest.approx((heard > THRESHOLD).sum(), abs=1)
    assert page.evaluate("[player.volume, player.paused]") == [0.95, False]
    choose(page, "third")
    page.click("text=Play the part that was analysed (0:10 to 0:40)")
    page.wait_for_function("player.currentTime > 10")


def test_the_saved_playlist_names_the_files_with_their_lengths(visit, album_page, browser):
    page = visit(album_page, "#view=listen")
    choose(page, "encore")
    page.evaluate("() => { const real = URL.createObjectURL; URL.createObjectURL = blob => real(window.saved = blob) }")
    if browser.browser_type.name == "chromium":  # the driver is not told of Firefox's downloads
        with page.expect_download() as download:
            page.click("#save")
        assert download.value.suggested_filename == "Band D – Encore at 80 dB.m3u8"
    else:
        page.click("#save")
    lines = page.evaluate("saved.text()").splitlines()
    assert lines[:4] == [
        "#EXTM3U",
        "#EXTINF:7,Band D – Encore",
        "#EXTVLCOPT:start-time=7",
        "#EXTVLCOPT:stop-time=14.000",
    ]
    songs = make_playlist(open_corpus(album_page.parent / "music"), "encore", 80, with_seeds=True)
    files = [unquote(urlparse(line).path) for line in lines if not line.startswith("#")]
    assert files == [str(album_page.parent / "music" / song.track.file) for song in songs]


def test_a_file_that_will_not_play_is_named_with_its_cause_and_the_list_goes_on(visit, tmp_path):
    save(tmp_path / "music/fine.wav", tune(0))
    save(tmp_path / "music/odd.wma", tune(1), codec="wmav2", form="asf")
    moved = save(tmp_path / "music/moved #1.wav", tune(2))
    write_explorer(open_corpus(tmp_path / "music"), tmp_path / "page.html")
    moved.unlink()
    page = visit(tmp_path / "page.html", "#view=listen")
    for words, message in (
        ("odd", "odd.wma is in a format that this browser lacks"),
        ("moved", "moved #1.wav was not found"),
    ):
        choose(page, words)
        expect(page.locator("#trouble")).to_contain_text(message)
    choose(page, "fine")
    songs = listed(page, "#playlist")
    plays(page, songs[0])
    to_the_end(page)
    expect(page.locator("#trouble p")).to_have_count(2)


def test_every_odd_file_plays_from_a_page_written_through_a_link(visit, odd_folder, sonemap, tmp_path):
    (tmp_path / "deep er/still").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep er/still")
    sonemap("explore", odd_folder, "--out", tmp_path / "link/page.html")
    for way, n_tracks in (("link", len(ODD_NAMES)), ("deep er/still", 2)):
        page = visit(tmp_path / way / "page.html")
        assert HOSTILE_TITLE in page.inner_text("#tracks")
        for track in range(n_tracks):
            page.locator("#tracks .track").nth(track).click()
            plays(page, track)


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("size", [(375, 667), (1280, 800)])
def test_results_and_player_are_in_view_and_axe_finds_no_serious_fault(visit, album_page, size, theme):
    page = visit(album_page)
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.add_style_tag(content=f":root {{ color-scheme: {theme} }}")
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (theme == "light")

    def check(*in_view):
        for selector in (*in_view, "#play"):
            box = page.locator(selector).first.bounding_box()
            assert 0 <= box["y"] < box["y"] + box["height"] <= size[1], selector
        assert page.evaluate("[...document.querySelectorAll('html, .view')].every(e => e.scrollWidth <= e.clientWidth)")
        faults = axe.Axe().run(page).response["violations"]
        assert [(f["id"], f["nodes"][0]["html"]) for f in faults if f["impact"] in ("serious", "critical")] == []

    page.click("#all")
    page.click("summary")
    enter(page, "stable", -1)
    page.click("#tracks .track")
    check("#tracks .track")
    arrows, menus = (page.locator(selector).last.bounding_box() for selector in ("#arrows", ".menus"))
    assert arrows["y"] >= menus["y"] + menus["height"] - 1
    page.select_option("[name=mode]", "cluster")
    page.select_option("[name=leftLayer]", "density")
    check()
    page.click("text=Listen at a level")
    set_level(page, 40)
    check("#level", "#spectrum", "#playlist .track")


def test_a_corpus_of_one_feature_file_with_one_row(visit, tmp_path):
    (tmp_path / "a.vec").write_text("$XDIM 1\n$VEC_DIM 2\n1 2 only\n")
    write_explorer(open_corpus(tmp_path), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.select_option("[name=mode]", "cluster")
    page.click("#all")
    page.click("#tracks .track")
    assert page.inner_text("#now") == "only"
    page.click("text=Listen at a level")
    assert "feature files only" in page.inner_text("#listen")


def test_music_on_another_drive_gets_an_absolute_address(odd_folder, tmp_path, monkeypatch):
    def as_on_windows(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    corpus = open_corpus(odd_folder)
    monkeypatch.setattr("os.path.relpath", as_on_windows)
    write_explorer(corpus, tmp_path / "page.html")
    assert odd_folder.as_uri() in (tmp_path / "page.html").read_text(encoding="utf-8")
