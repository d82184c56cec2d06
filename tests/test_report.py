"""The report, made from the committed notebooks, on a phone, on a screen and on paper."""

import re
import shutil

import pytest

from committed import FIGURES
from sonemap.paper import selection
from sonemap.paper.report import report_page
from sonemap.paper.verdicts import read_table

playwright = pytest.importorskip("playwright.sync_api")
axe = pytest.importorskip("axe_playwright_python.sync_playwright")
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
VERDICTS = FIGURES / "emotify/verdicts.csv"
CUT_OFF = """[...document.querySelectorAll('table, math, img, p, li, audio')]
    .filter(e => e.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5
        || (e.closest('.fitted') && e.closest('.fitted').scrollWidth > e.closest('.fitted').clientWidth + 1))
    .map(e => e.outerHTML.slice(0, 200))"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path, notebooks = tmp_path_factory.mktemp("report") / "report.html", [one.path for one in selection.choose()]
    path.write_text(report_page(notebooks, VERDICTS, "emotify", {}), encoding="utf-8")
    with playwright.sync_playwright() as driver:
        opened = driver.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        opened.goto(path.as_uri())
        yield opened


def test_it_opens_with_the_verdicts_each_with_its_rule_and_a_link_to_its_evidence(page):
    assert page.locator("h2").all_inner_texts()[:2] == ["Summary", "Verdicts"]
    for item, row in zip(page.locator(".claims li").all(), read_table(VERDICTS).itertuples(), strict=True):
        assert all(text in item.inner_text() for text in (row.claim, row.verdict, row.rule))
        assert re.fullmatch(rf"#{row.notebook:02}_\w+-\d+", item.locator("a").get_attribute("href"))
    page.click(".headlines a >> nth=0")
    page.click(":target a")
    playwright.expect(page.locator(":target")).to_be_in_viewport()


def test_every_link_leads_somewhere_and_every_picture_and_table_is_described(page):
    links = set(page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"))
    ids = set(page.eval_on_selector_all("[id]", "all => all.map(element => '#' + element.id)"))
    beside = {path.name for path in (FIGURES / "emotify").iterdir()} | {"explorer.html"}
    assert {"#departures", "explorer.html"} <= links <= ids | beside
    assert min(page.eval_on_selector_all("img", "all => all.map(image => image.alt.length)")) > 30
    assert page.locator("table.dataframe:not(:has(caption))").count() == 0
    assert [name for name in page.locator("thead th").all_inner_texts() if "_" in name] == []


# A4 and Letter, less the margins, at 96 pixels to the inch.
@pytest.mark.parametrize(("media", "width"), [("screen", 375), ("screen", 700), ("print", 672), ("print", 695)])
def test_nothing_is_cut_off_or_too_small_to_read(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    page.reload()
    assert page.evaluate(CUT_OFF) == []
    sizes = page.eval_on_selector_all(".fitted > *", "all => all.map(e => parseFloat(getComputedStyle(e).fontSize))")
    assert min(sizes) >= 8


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_serious_fault_in_either_theme(page, theme):
    page.emulate_media(media="screen", color_scheme=theme)
    assert (page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)") == (
        theme == "light"
    )
    faults = axe.Axe().run(page).response["violations"]
    assert [(f["id"], f["nodes"][0]["html"]) for f in faults if f["impact"] in ("serious", "critical")] == []
