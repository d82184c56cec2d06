import os
import subprocess
import sys
from pathlib import Path

import pytest

from signals import HOSTILE_TITLE, ODD_NAMES, save, tune
from sonemap import open_corpus


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SONEMAP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def emotify():
    return open_corpus("emotify")


@pytest.fixture(scope="session")
def real_data():
    """Other people's audio and feature files, which the repository does not hold. See docs/development.md."""
    folder = Path(os.environ.get("SONEMAP_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not (folder / "emotify").is_dir():
        pytest.skip("the real audio and feature files are not here")
    return folder


@pytest.fixture(scope="session")
def sonemap():
    """Run the command as a user does, and check how it ends."""

    def run(*arguments, fails=False, cwd=None):
        command = [sys.executable, "-m", "sonemap", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", cwd=cwd, timeout=900)
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def odd_folder(tmp_path_factory):
    """Tracks with awkward names and tags."""
    folder = tmp_path_factory.mktemp("odd") / "My #1 $music {x}"
    for at, name in enumerate(ODD_NAMES):
        tags = (
            {"title": HOSTILE_TITLE, "artist": "+A", "genre": "@hip hop, 'live' 100%"}
            if at == 0
            else {"genre": "R&B"}
            if at < 5
            else {}
        )
        save(folder / name, tune(at), tags=tags)
    return folder
