"""The explorer page in headless Chromium."""

import shutil

import numpy as np
import pytest

from signals import HOSTILE_TITLE, ODD_NAMES
from sonemap import make_playlist, open_corpus, train_som
from sonemap.maps.shifts import cluster_shifts, data_shifts
from sonemap.playlists.explorer import write_explorer

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
KINDS = "() => { const kinds = []; state.arrows.forEach(a => a.tracks.forEach(t => kinds[t] = a.kind)); return kinds; }"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def emotify_page(emotify, tmp_path_factory):
    write_explorer(emotify, path := tmp_path_factory.mktemp("page") / "emotify.html")
    return path


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert faults == []


def listed(page, selector):
    return page.eval_on_selector_all(f"{selector} button", "buttons => buttons.map(b => +b.dataset.track)")


def test_the_pages_shifts_are_the_librarys(visit, emotify_page, emotify):
    page, (source, target) = visit(emotify_page), (train_som(emotify.scaled(name)) for name in ("rp", "ssd"))
    for radii, cumulative, percent, stable, outlier in [
        ((1, 1), True, True, 51, 0),
        ((1.5, 2), True, True, 60, 25),
        ((1, 1.5), False, False, 3, 2),
        ((0, 0), True, False, 2, 1),
    ]:
        page.select_option("#unit", "percent" if percent else "count")
        page.set_checked("#cumulative", cumulative)
        for name, value in zip(
            ("sourceRadius", "targetRadius", "stable", "outlier"), (*radii, stable, outlier), strict=True
        ):
            page.fill(f"#{name}", str(value))
        options = {"cumulative": cumulative, "percent": percent, "stable": stable, "outlier": outlier}
        expected = data_shifts(
            source.positions, target.positions, source_radius=radii[0], target_radius=radii[1], **options
        )
        assert page.evaluate(KINDS) == expected.kinds.tolist()

    page.select_option("#mode", "cluster")
    page.locator(".map").last.click()  # shifts now run from right to left
    for count in (2, 5, 8):
        page.fill("#clusters", str(count))
        assert page.evaluate(KINDS) == cluster_shifts(target, source, count).kinds.tolist()


def test_keyboard_selection_search_and_layers(visit, emotify_page, emotify):
    page, som = visit(emotify_page), train_som(emotify.scaled("rp"))
    page.locator(".map").first.focus()
    for key in ("Enter", "ArrowRight", "ArrowDown", "Space"):
        page.keyboard.press(key)
    selected = np.flatnonzero(np.isin(som.units, [0, som.shape[1] + 1]))
    assert sorted(listed(page, "#tracks")) == selected.tolist()
    assert page.locator("#arrows path").count() > 0

    page.fill("#search", "LEONI démons")
    assert [emotify.tracks[at].path for at in listed(page, "#tracks")] == ["rock/3.mp3"]
    assert [panel.locator(".found").count() for panel in page.locator(".map").all()] == [1, 1]
    for layer in ("density", "umatrix", "stability"):
        page.locator(".layer").first.select_option(layer)
        assert (
            page.evaluate("new Set([...document.querySelectorAll('.cell')].map(c => getComputedStyle(c).fill)).size")
            > 20
        )
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_the_slider_shows_the_librarys_playlists_and_says_how_to_get_audio(visit, emotify_page, emotify):
    page = visit(emotify_page)
    page.fill("#search", "leoni demons")
    for _ in range(2):
        page.keyboard.press("Enter")
    loud, quiet = (
        [emotify.tracks.index(song.track) for song in make_playlist(emotify, "rock/3.mp3", level)] for level in (80, 40)
    )
    assert listed(page, "#playlist") == loud
    page.fill("#level", "40")
    assert listed(page, "#playlist") == quiet
    assert set(listed(page, "#gone")) == set(loud) - set(quiet)
    assert page.locator(".came").count() == len(set(quiet) - set(loud)) > 0
    assert "sonemap fetch emotify" in page.inner_text("#trouble")


def test_every_odd_file_plays_and_the_slider_leaves_the_volume_alone(visit, odd_folder, sonemap, tmp_path):
    sonemap("explore", odd_folder, "--out", tmp_path / "deep er" / "page.html")
    page = visit(tmp_path / "deep er" / "page.html")
    page.click("#all")
    assert HOSTILE_TITLE in page.inner_text("#tracks")
    buttons = page.locator("#tracks button").all()
    assert len(buttons) == len(ODD_NAMES)
    for button in buttons:
        button.click()
        page.wait_for_function("!player.paused && player.currentTime > 0.05 && !player.error")
    page.evaluate("player.volume = 0.4")
    page.fill("#level", "120")
    assert page.evaluate("[player.volume, player.paused]") == [0.4, False]


def test_a_corpus_of_one_feature_file_with_one_row(visit, tmp_path):
    (tmp_path / "a.vec").write_text("$XDIM 1\n$VEC_DIM 2\n1 2 only\n")
    write_explorer(open_corpus(tmp_path), tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.select_option("#mode", "cluster")
    page.click("#all")
    page.click("#tracks button")
    assert page.inner_text("#now") == "only"
    assert "feature files only" in page.inner_text("#trouble")


def test_music_on_another_drive_gets_an_absolute_address(odd_folder, tmp_path, monkeypatch):
    def as_on_windows(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    corpus = open_corpus(odd_folder)
    monkeypatch.setattr("os.path.relpath", as_on_windows)
    write_explorer(corpus, tmp_path / "page.html")
    assert odd_folder.as_uri() in (tmp_path / "page.html").read_text(encoding="utf-8")
