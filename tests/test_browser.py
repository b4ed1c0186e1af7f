"""The view and the report, as Chromium draws them."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import subword
from models import pair, unless_in_ci
from support import SAMPLE, train

TEXT = SAMPLE[:150] + " 😀 <script>alert(1)</script>\nارتفعت الأسعار بنسبة 3% في العام الماضي"

BOXES = """view => {
    const boxes = stack => [...stack.children].map(cell => cell.getBoundingClientRect().toJSON());
    const all = selector => [...view.querySelectorAll(selector)].map(boxes);
    const gutter = view.querySelector('.gutter').getBoundingClientRect().toJSON();
    return [all('.gutter .stack'), all('.flow .stack'), gutter];
}"""


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        unless_in_ci("install Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def files(tok, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    lineup = {"mine": tok, "a/very/long/name/of/a/model/that/loses/text": pair("albert")[0]}
    lineup["dropping"] = pair("no-unknown")[0]
    html = subword.show(TEXT, lineup)._repr_html_()
    (folder / "view.html").write_text(
        f"<!DOCTYPE html><meta charset=utf-8>{html}", encoding="utf-8"
    )
    subword.compare(lineup).save(folder / "report.html")
    return folder


@pytest.mark.parametrize("name", ["view.html", "report.html"])
@pytest.mark.parametrize(("width", "theme"), [(1200, "light"), (360, "dark")])
def test_rows_line_up_and_the_page_is_clean(browser, files, name, width, theme):
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=theme)
    events = []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda what: events.append(getattr(what, "url", what)))
    page.goto((files / name).as_uri())
    assert events == [(files / name).as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    views = page.locator(".subword-view").all()
    assert views
    for view in views:
        names, columns, gutter = view.evaluate(BOXES)
        beside = {round(stack[0]["top"]): stack for stack in names}
        for cells in columns:
            # A token's edge is one pixel in from that of its column.
            for side in ("left", "right"):
                assert max(c[side] for c in cells) - min(c[side] for c in cells) <= 1.1
            labels = beside[round(cells[0]["top"])]
            assert [c["top"] for c in cells] == pytest.approx([c["top"] for c in labels], abs=0.6)
            assert cells[-1]["bottom"] <= gutter["bottom"] + 0.6
        if name == "view.html":
            assert len({cells[0]["top"] for cells in columns}) > 3
    assert page.locator("figure > svg").count() == (4 if name == "report.html" else 0)


def test_without_its_style_sheet_the_view_is_plain_text(browser, files):
    page = browser.new_page()
    page.goto((files / "view.html").as_uri())
    shown = page.locator(".subword-view"), page.locator("pre")
    assert [one.is_visible() for one in shown] == [True, False]
    page.evaluate("document.querySelector('style').remove()")
    assert [one.is_visible() for one in shown] == [False, True]


@pytest.mark.parametrize(
    ("text", "rightward", "leftward"),
    [
        ("قال في Oxford 1234567 شخصا أيضا", "Oxford␣1234567", "شخصا"),
        ("She said שלום", "She", "שלום"),
    ],
)
def test_each_script_keeps_its_own_direction(browser, text, rightward, leftward):
    page = browser.new_page()
    page.set_content(subword.show(text, train(texts=["a"]))._repr_html_())
    cells = page.locator(".flow .stack > span").all()
    cells.sort(key=lambda cell: cell.bounding_box()["x"])
    seen = "".join(cell.evaluate("cell => cell.firstChild.data") for cell in cells)
    assert rightward in seen
    assert leftward[::-1] in seen
