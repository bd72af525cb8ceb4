"""Reads audit pages in a real browser, on a phone's screen and on a desktop's.

Usage: check_audit_page.py PDFA. It needs Playwright, and chromium on the PATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from models import ROOT
from playwright.sync_api import Page, expect, sync_playwright
from server_model import write_model

# The faults of layout: a page wider than the screen, and a column's heading that breaks or spills.
MISFITS = """() => {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  const faults = document.documentElement.scrollWidth > innerWidth ? ["too wide"] : [];
  for (const heading of document.querySelectorAll("thead th")) {
    const word = document.createRange();
    word.selectNode(heading.firstChild);
    const [line, ...others] = word.getClientRects();
    if (others.length || line.right > heading.getBoundingClientRect().right) faults.push(heading.textContent);
  }
  return faults;
}"""
# The length of each pale and each solid bar in a row, as a share of the scale.
BARS = """(row) => [...row.querySelectorAll("rect")].map(
  (bar) => bar.getBoundingClientRect().width / bar.parentNode.getBoundingClientRect().width)"""
NUMBERS = {
    "format": "pdfa",
    "version": 1,
    "alphabet": ["1", "2", "9"],
    "separator": "",
    "initial": 0,
    "states": [{"stop": 0.4, "next": {"1": [0.1, 0], "2": [0.2, 0], "9": [0.3, 0]}}],
}


def numbers_are_in_order_with_all_others(page: Page) -> None:
    labels = page.locator("tbody th")
    expect(labels).to_have_text(["1", "2", "9", "99", "all others"])
    expect(page.locator(".warning")).to_have_count(0)
    expect(page.locator("thead th").first).to_contain_text("00.51")


def bars_are_solid_only_to_the_lower_bound(page: Page) -> None:
    expect(page.locator("article > :first-child")).to_contain_text("not settled")
    texts = json.loads(
        Path(page.url.removeprefix("file://")).with_suffix(".out").read_text()
    )
    first = texts["texts"][0]
    row = page.locator("tbody tr").filter(
        has=page.get_by_text(first["text"], exact=True)
    )
    sides = [first["constrained"], first["conditioned"]]
    bounds = [side[end] for side in sides for end in ("high", "low")]
    assert bounds[2] - bounds[3] > 0.05, bounds
    for drawn, bound in zip(row.evaluate(BARS), bounds, strict=True):
        assert abs(drawn - bound) < 0.01, (drawn, bound)


def free_text_has_one_column_and_states_its_cut(page: Page) -> None:
    expect(page.locator("table").first.locator("thead th")).to_have_count(1)
    expect(page.locator("dl")).to_contain_text("cut after 3 symbols")
    expect(page.locator("body")).not_to_contain_text("Conditioned")


def an_extracted_source_is_named(page: Page) -> None:
    expect(page.locator(".warning").first).to_contain_text("extracted model")


def an_evaluation_opens_with_its_summary(page: Page) -> None:
    expect(page.locator("h1 + p")).to_have_text("The audit failed for 1 of 3 prompts.")
    expect(page.locator(".finding").last).to_contain_text("Accuracy of sentiment")
    expect(page.locator(".answers tbody").first).to_contain_text("<img src=x>")
    page.locator("summary").last.click()
    expect(page.locator("details").last.get_by_text("Field stars")).to_be_visible()


def write_inputs(pdfa: Path, folder: Path) -> None:
    write_model(folder / "model")
    (folder / "numbers.json").write_text(json.dumps(NUMBERS))
    shutil.copy(ROOT / "examples/language-models/review.json", folder)
    lines = [
        {"id": "<img src=x>", "prompt": "w" * 90, "expected": "positive"},
        {"prompt": "too long. " * 99},
        {"prompt": "fine", "expected": {"sentiment": "neutral"}},
    ]
    (folder / "prompts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    extract = "extract hf:model --pattern [12] -o extracted.json"
    subprocess.run(
        [pdfa, *extract.split()], cwd=folder, check=True, capture_output=True
    )


# Each check, with the options of the audit that it reads and that command's exit status.
CHECKS: list[tuple[Callable[[Page], None], str, int]] = [
    (
        numbers_are_in_order_with_all_others,
        "numbers.json --pattern [129]{1,2} --top 4",
        0,
    ),
    (
        bars_are_solid_only_to_the_lower_bound,
        "numbers.json --pattern [19]+ --max-queries 4",
        0,
    ),
    (
        free_text_has_one_column_and_states_its_cut,
        "numbers.json --event 9.* --truncate 3",
        0,
    ),
    (an_extracted_source_is_named, "extracted.json", 0),
    (
        an_evaluation_opens_with_its_summary,
        "hf:model --json-schema review.json --prompts prompts.jsonl --max-queries 100",
        1,
    ),
]


def main() -> None:
    pdfa = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        write_inputs(pdfa, folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for check, options, status in CHECKS:
            path = folder / f"{check.__name__}.html"
            command = [str(pdfa), "audit", *options.split(), "--json", "-o", path.name]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            assert done.returncode == status, done.stderr
            path.with_suffix(".out").write_bytes(done.stdout)
            for width in (360, 1280):
                page = browser.new_page(viewport={"width": width, "height": 800})
                page.goto(path.as_uri())
                check(page)
                assert not (faults := page.evaluate(MISFITS)), (
                    check.__name__,
                    width,
                    faults,
                )
                page.close()
            print("ok", check.__name__)


if __name__ == "__main__":
    main()
