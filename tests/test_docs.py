"""The manual's links, examples and headline numbers."""

import re
import shlex
from pathlib import Path

import pytest

from signals import save_mp3, tune

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_library_examples_give_the_shapes_that_they_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_mp3(tmp_path / "song.mp3", tune(0))
    names = {}
    for code in blocks("docs/library.md", "python"):
        exec(code, names)
    assert names["heard"].shape[::2] == (3, 53)
    assert names["mean"].shape == (10, 8)
    assert names["brightness"](names["waveform"], 44100).shape == (9,)


def test_the_playlist_examples_list_songs(sonemap):
    for line in blocks("docs/playlists.md", "sh")[0].splitlines():
        assert sonemap(*shlex.split(line)[1:]).stdout.count(".mp3") >= 5
