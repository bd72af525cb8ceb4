"""Uses the HTML page in a real browser, as a reader would.

Usage: check_page.py PDFA. It needs Playwright, and chromium on the PATH.
"""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from models import HOSTILE_NAMES, run, write_models
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright


def box(locator: Locator) -> tuple[float, float, float]:
    """An element's left, top and width on the screen."""
    found = locator.bounding_box()
    assert found
    return found["x"], found["y"], found["width"]


def state(page: Page, number: int) -> Locator:
    return page.locator(f'.state[data-state="{number}"] > circle').first


def click(page: Page, number: int) -> None:
    left, top, width = box(state(page, number))
    page.mouse.click(left + width / 2, top + width / 2)


def check_figures(page: Page) -> None:
    """State 1 is initial: it stops with 0.1, and goes to state 0 with a 0.8 and b 0.1."""
    expect(page.locator("#state")).to_be_hidden()
    click(page, 1)
    expect(page.locator("#state-name")).to_have_text("State 1")
    expect(page.locator("#next .outcome")).to_have_text(
        ["a80%→ 0", "stop10%", "b10%→ 0"]
    )
    expect(page.locator("#typical .trace").first).to_have_text("16%a")
    expect(page.locator("#likeliest .trace").nth(0)).to_have_text("16%a")
    expect(page.locator("#likeliest .trace").nth(1)).to_have_text("10%the empty trace")
    expect(page.locator("#lengths > div").nth(1)).to_have_attribute(
        "title", "1 symbol: 18%"
    )
    page.locator("#next button").first.click()
    expect(page.locator("#state-name")).to_have_text("State 0")
    page.keyboard.press("Escape")
    expect(page.locator("#state")).to_be_hidden()


def check_controls(page: Page) -> None:
    first = page.locator(".state > circle").first
    left, top, width = box(first)
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(350, 430)
    page.mouse.up()
    assert abs(box(first)[0] - left - 50) < 1 and abs(box(first)[1] - top - 30) < 1
    before = page.locator("#view").get_attribute("transform") or ""
    page.mouse.wheel(0, -400)
    expect(page.locator("#view")).not_to_have_attribute("transform", before)
    assert box(first)[2] > 1.5 * width
    page.click("#fit")
    assert box(first)[2] < 1.01 * width

    page.locator("#likeliest .trace").first.click()
    assert 0 < page.locator(".edge.faded").count() < page.locator(".edge").count()

    counts = [page.locator(".edge").count()]
    for key in ["Home", "End"]:
        page.locator("#detail").press(key)
        counts.append(page.locator(".edge").count())
    assert counts[1] < counts[0] < counts[2], counts
    page.locator("#detail").press("Home")
    expect(page.locator("#summary")).to_contain_text("Left out")


def check_names_are_text(page: Page) -> None:
    assert page.evaluate("window.hacked") is None
    expect(page.locator("img")).to_have_count(0)
    click(page, 0)
    expect(page.locator("#next .outcome").first).to_contain_text(HOSTILE_NAMES[0])
    expect(page.locator("#likeliest")).to_contain_text(HOSTILE_NAMES[1])
    expect(page.locator("#view")).to_contain_text(HOSTILE_NAMES[1])


def check_endless(page: Page) -> None:
    expect(page.locator("#legend")).to_contain_text("may never stop")
    expect(page.locator("#lengths-note")).to_contain_text("33%")
    click(page, 1)
    expect(page.locator("#typical .trace").first).to_contain_text("…")


def check_empty(page: Page) -> None:
    expect(page.locator("#detail")).to_be_disabled()
    expect(page.locator("#likeliest .trace")).to_have_text(["100%the empty trace"])


CHECKS: dict[str, Callable[[Page], None]] = {
    "back-off": check_figures,
    "shop": check_controls,
    "hostile": check_names_are_text,
    "endless": check_endless,
    "empty": check_empty,
}


def visit(browser: Browser, path: Path, check: Callable[[Page], None]) -> None:
    """Runs a check, during which the page must report no error and load nothing else."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    problems: list[str] = []
    requests: list[str] = []
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert not problems, problems
    check(page)
    assert not problems, problems
    assert requests == [path.as_uri()], requests
    page.close()


def main() -> None:
    pdfa = Path(sys.argv[1]).resolve()
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        models = write_models(pdfa, Path(folder))
        for name, check in CHECKS.items():
            print(f"{name}: {check.__name__}", flush=True)
            path = models[name].with_suffix(".html")
            run(pdfa, "export", models[name], "-o", path)
            visit(browser, path, check)


if __name__ == "__main__":
    main()
