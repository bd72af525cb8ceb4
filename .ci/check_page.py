"""Uses the HTML page in a real browser, as a reader would.

Usage: check_page.py PDFA. It needs Playwright, and chromium on the PATH.
"""

from __future__ import annotations

import csv
import html
import json
import math
import random
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from models import HOSTILE_NAMES, ROOT, run, write_models
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

# Chooses each listed trace, in the sidebar and in every card, and gives the faults it finds. The
# lit arrows must all be in view, be reached from the start, and carry or lead to each listed name.
# Those that were added must pass under no box, and an unusual case must have its odd step marked.
LIGHT_EVERY_TRACE = """() => {
  const faults = [];
  let count = 0;
  const check = (root) => {
    root.querySelectorAll(".more").forEach((more) => more.click());
    for (const row of root.querySelectorAll(".row:has(.name)")) {
      row.click();
      count += 1;
      const frame = canvas.getBoundingClientRect();
      const lit = [...view.querySelectorAll(".edge.lit, .state:not(.faded)")];
      const isOut = ({ left, right, top, bottom }) =>
        left < frame.left - 9 || right > frame.right + 9 || top < frame.top - 9 || bottom > frame.bottom + 9;
      // An unusual case that is too large to read is shown at its odd step.
      const isShown = (node) => !isOut(node.getBoundingClientRect());
      const odd = [...view.querySelectorAll(".state.odd")];
      if (!lit.every(isShown) && !odd.some(isShown)) faults.push(`out of view: ${row.textContent}`);
      if (row.closest(".unusual") && !(odd.length && row.querySelector(".odd"))) faults.push(`unmarked: ${row.textContent}`);
      const boxes = [...view.querySelectorAll(".state > .body")].map((body) => grown(bounds([body]), -3));
      for (const line of view.querySelectorAll(".edge.added > .line")) {
        for (let length = 0; length < line.getTotalLength(); length += 15) {
          const { x, y } = line.getPointAtLength(length);
          const covers = ({ left, right, top, bottom }) => left < x && x < right && top < y && y < bottom;
          if (boxes.some(covers)) faults.push(`under a box: ${row.textContent}`);
        }
      }
      const arrows = lit.filter((node) => node.querySelector(".line")).map((node) => Number(node.dataset.arrow));
      let places = new Set([0]);
      for (const chip of row.querySelectorAll(".name, .remark")) {
        if (chip.matches(".remark")) break;
        const [, name, times = 1] = chip.textContent.match(/^(.*?)(?: ×(\\d+))?$/);
        const spots = data.index.find((entry) => entry[0] === name)[1];
        const onward = (arrow) => data.cards[ends(arrow)[0]].sections.find(({ kind }) => kind === "next").rows;
        const fits = (arrow) => spots.some(([place, on]) => on === null && place === ends(arrow)[1])
          || onward(arrow).some((way) => way.text === name && way.arrows[0] === arrow);
        for (let step = 0; step < times; step++) {
          places = new Set(arrows.filter((at) => places.has(ends(at)[0]) && fits(at)).map((at) => ends(at)[1]));
        }
      }
      if (!places.size) faults.push(`broken: ${row.textContent}`);
    }
  };
  check(byId("sections"));
  data.cards.forEach((_, place) => (choosePlace(place), check(byId("card"))));
  choosePlace(undefined);
  return [count, faults];
}"""

# The boxes from which no drawn path leads to an ending.
DEAD_ENDS = """() => {
  const boxes = [...view.querySelectorAll(".state")];
  const leading = new Set(boxes.filter((box) => / ends? here/.test(box.textContent)).map((box) => +box.dataset.place));
  const arrows = [...view.querySelectorAll(".edge")].map((edge) => ends(edge.dataset.arrow));
  for (const place of leading) arrows.forEach(([from, to]) => to === place && leading.add(from));
  return boxes.filter((box) => !leading.has(+box.dataset.place)).map((box) => box.ariaLabel);
}"""


def box(locator: Locator) -> tuple[float, float, float, float]:
    """An element's left, top, width and height on the screen."""
    found = locator.bounding_box()
    assert found
    return found["x"], found["y"], found["width"], found["height"]


def is_inside(inner: Locator, outer: Locator) -> bool:
    (x, y, w, h), (left, top, width, height) = box(inner), box(outer)
    across = left - 1 <= x and x + w <= left + width + 1
    return across and top - 1 <= y and y + h <= top + height + 1


def state(page: Page, number: int) -> Locator:
    return page.locator(f'.state[data-state="{number}"] > .body')


def activity(page: Page, name: str) -> Locator:
    return page.locator(f'.state[aria-label="{name}"]')


def click(locator: Locator) -> None:
    left, top, width, height = box(locator)
    locator.page.mouse.click(left + width / 2, top + height / 2)


def check_figures(page: Page) -> None:
    """State 1 is initial: it stops with 0.1, and goes to state 0 with a 0.8 and b 0.1."""
    expect(page.locator("#card")).to_be_hidden()
    click(state(page, 1))
    expect(page.locator("#card-title")).to_have_text("At the start")
    expect(page.locator(".next .row")).to_have_text(
        ["80%a", "10%The case ends", "10%b"]
    )
    expect(page.locator(".variants .row").nth(0)).to_have_text("16%a")
    expect(page.locator(".variants .row").nth(1)).to_have_text("10%(empty)")
    expect(page.locator(".columns > div").nth(1)).to_have_attribute(
        "title", "1 step: 18%"
    )
    page.locator(".next button").first.click()
    expect(page.locator("#card-title")).to_have_text("After a")
    page.keyboard.press("Escape")
    expect(page.locator("#card")).to_be_hidden()


def check_pointer(page: Page) -> None:
    page.click("#fit")
    first = page.locator(".state > .body").first
    left, top, width, _ = box(first)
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

    screen = page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 50), ("touchMove", 75), ("touchMove", 100)]:
        fingers = [
            {"x": 400 + side * gap, "y": 400, "id": side + 1} for side in (-1, 1)
        ]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert 1.9 < box(first)[2] / width < 2.1
    page.click("#fit")


def check_keyboard(page: Page) -> None:
    page.reload()
    page.keyboard.press("Tab")
    expect(page.locator("#search")).to_be_focused()
    page.locator("#canvas").focus()
    left = box(page.locator("#view"))[0]
    page.keyboard.press("ArrowRight")
    assert box(page.locator("#view"))[0] < left - 50
    for _ in range(5):
        page.keyboard.press("+")
    for _ in range(min(8, page.locator(".state").count())):
        page.keyboard.press("Tab")
        assert is_inside(page.locator(".state:focus"), page.locator("#map"))
    page.keyboard.press("Enter")
    expect(page.locator("#card-title")).to_be_focused()
    page.locator("#card .link").first.press("Enter")
    expect(page.locator("#card-title")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_count(1)
    page.click("#fit")


def resize(page: Page, width: int, height: int) -> None:
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def check_fit(page: Page) -> None:
    """At any size, the page opens readable at the start, can show all, and shows a chosen card."""
    for width, height in [(900, 500), (420, 800), (1400, 900)]:
        resize(page, width, height)
        page.reload()
        assert page.evaluate("camera.scale") > 0.6
        assert is_inside(page.locator('[data-place="0"] > .body'), page.locator("#map"))
        page.click("#fit")
        assert is_inside(page.locator("#view"), page.locator("#map"))
        click(page.locator(".state > .body").nth(1))
        expect(page.locator("#card-title")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#map")).to_be_in_viewport(ratio=0.9)
        page.keyboard.press("Escape")


def check_view_stays(page: Page) -> None:
    """The slider and a resize keep the chosen box where it is, and Back keeps the controls true."""
    page.locator(".state").nth(2).press("Enter")
    chosen = page.locator(".state.marked > .body")
    width = box(chosen)[2]
    page.keyboard.press("+")
    assert box(chosen)[2] > 1.3 * width
    page.evaluate("frame(bounds([placeNode(chosen.place)]), 1)")
    before = box(chosen)
    for key in ["ArrowRight", "Home", "End"]:
        page.locator("#detail").press(key)
        assert math.dist(box(chosen), before) < 2, key
    resize(page, 1500, 950)
    assert math.dist(box(chosen), before) < 2
    resize(page, 1400, 900)

    page.locator("#detail").press("Home")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    drawn = "document.querySelectorAll('template.level')[slider.value].content"
    lines = page.evaluate(f"{drawn}.querySelectorAll('.line').length")
    expect(page.locator(".line:not(.added > *)")).to_have_count(lines)
    page.reload()
    page.click("#fit")


def check_endings(page: Page) -> None:
    page.locator("#detail").press("Home")
    for _ in range(page.evaluate("data.captions.length")):
        assert not page.evaluate(DEAD_ENDS)
        page.locator("#detail").press("ArrowRight")


def check_found_box(page: Page) -> None:
    """Enter goes to the first result, which has its steps even if the level leaves it out."""
    page.locator("#detail").press("Home")
    hidden = "data.index.find(([, spots]) => !placeNode(spots[0][0]))[0]"
    name = page.evaluate(hidden)
    page.fill("#search", name)
    page.keyboard.press("Enter")
    expect(page.locator("#card-title")).to_contain_text(name)
    assert is_inside(page.locator(".state.marked"), page.locator("#map"))
    assert page.locator(".edge.added").count() > 0
    page.keyboard.press("Escape")
    page.fill("#search", "")


def check_slider(page: Page) -> None:
    click(page.locator(".state > .body").last)
    title = page.locator("#card-title").inner_text()
    counts = [page.locator(".line").count()]
    for key in ["Home", "End"]:
        page.locator("#detail").press(key)
        counts.append(page.locator(".line").count())
        expect(page.locator("#card-title")).to_have_text(title)
        expect(page.locator(".state.marked")).to_have_attribute("aria-label", title)
    assert counts[1] < counts[0] <= counts[2], counts
    labels = page.locator(".edge > text:first-of-type").all_text_contents()
    assert not any("<0.01%" in label for label in labels)
    page.keyboard.press("Escape")


def check_lists(page: Page) -> None:
    """Even with the least detail, every trace lights, every link leads on, and every name is found."""
    page.locator("#detail").press("Home")
    count, faults = page.evaluate(LIGHT_EVERY_TRACE)
    assert count > 20 and not faults, faults[:5]

    click(page.locator(".state > .body").nth(1))
    for more in range(page.locator("#card .more").count()):
        rows = page.locator("#card .row").count()
        page.locator("#card .more").first.click()
        assert page.locator("#card .row").count() > rows, more
    page.locator(".next .link").last.click()
    assert is_inside(page.locator(".state.marked"), page.locator("#map"))

    for name, spots in page.evaluate("data.index.filter((_, at) => at % 4 == 0)"):
        page.fill("#search", name.upper())
        marks = page.locator(".state.marked, .edge.lit:has(> text)")
        assert marks.count() >= len(spots) > 0, name
        expect(page.locator("#found .row").first).to_contain_text(name)
    page.fill("#search", "no such thing")
    expect(page.locator("#found")).to_have_text("Nothing has that name.")


def check_orders(page: Page) -> None:
    """Credit orders and prepaid ones are each shipped, and go on differently."""
    expect(page.locator("#facts")).to_contain_text("Cases150")
    page.fill("#search", "ship")
    expect(page.locator(".state.marked")).to_have_count(2)
    page.fill("#search", "")
    slowest = page.locator(".bottlenecks .row").first
    expect(slowest).to_contain_text("Send invoice →")
    line = page.locator(".edge .line").last
    colour = line.evaluate("line => getComputedStyle(line).stroke")
    page.check("#waiting")
    expect(line).not_to_have_css("stroke", colour)
    click(activity(page, "Pick items").first)
    expect(page.locator(".typical .row")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(page.locator(".unusual .row").first).to_contain_text("Case order-")
    expect(page.locator("body > main")).not_to_contain_text(re.compile("symbol|trace"))
    expect(page.locator("#key")).to_contain_text("cases end")


def check_work(page: Page) -> None:
    """Each of 6 cases is welded twice. Then 4 are painted, and all are shipped."""
    expect(activity(page, "Weld")).to_contain_text("6 · 10 h work")
    expect(page.locator(".bottlenecks .row").first).to_contain_text("Work: Weld")
    page.click(".bottlenecks .more")
    expect(page.locator(".bottlenecks .wait").first).to_contain_text(
        "median wait 10 min"
    )
    page.fill("#search", "ship")
    expect(page.locator("#found .row")).to_have_text(
        "6Shipcases, 4 of them after Paint"
    )
    click(activity(page, "Weld"))
    before = page.locator(".before .row")
    expect(before.filter(has_text="Weld")).to_contain_text("50%")


def check_in_a_notebook(page: Page) -> None:
    """Two copies work side by side in frames with no address, even if they were hidden at first."""
    source = Path(page.url.removeprefix("file://")).read_text(encoding="utf-8")
    copy = f'<iframe hidden width="900" height="600" srcdoc="{html.escape(source)}"></iframe>'
    page.goto("about:blank")
    page.set_content(2 * copy)
    page.evaluate(
        "document.querySelectorAll('iframe').forEach(it => it.hidden = false)"
    )
    first, second = (page.frame_locator("iframe").nth(at) for at in range(2))
    first.locator('[data-place="0"]').click()
    expect(first.locator("#card-title")).to_have_text("Start")
    expect(second.locator("#card")).to_be_hidden()


def check_numbers(page: Page) -> None:
    """A model of the numbers from 1 to 100, extracted with too small a budget to be exact."""
    listed = page.locator(".variants .row")
    expect(listed.first).to_contain_text(re.compile("≈.* in the source"))
    for text in ["12", "97", "100", *listed.locator(".name").all_text_contents()]:
        page.fill("#search", text)
        expect(page.locator("#found .row").first).to_be_visible()
    page.fill("#search", "0000")
    expect(page.locator("#found .row")).to_have_count(0)
    for place in range(1, page.evaluate("data.cards.length")):
        page.evaluate(f"choosePlace({place})")
        shares = page.locator(".before .figure").all_text_contents()
        assert len(shares) == 1 or "≈100%" not in shares, shares


def check_names_are_text(page: Page) -> None:
    page.fill("#search", "hacked")
    expect(page.locator("#found")).to_contain_text(HOSTILE_NAMES[0])
    click(page.locator(".state > .body").first)
    expect(page.locator(".next .row").first).to_contain_text(HOSTILE_NAMES[0])
    expect(page.locator(".variants")).to_contain_text(HOSTILE_NAMES[1])
    expect(page.locator("#view")).to_contain_text(HOSTILE_NAMES[1])
    assert page.evaluate("window.hacked") is None
    expect(page.locator("img")).to_have_count(0)


def check_endless(page: Page) -> None:
    expect(page.locator("#legend")).to_contain_text("may never stop")
    expect(page.locator("#facts")).to_contain_text("Never end33%")
    click(state(page, 1))
    expect(page.locator(".typical .row").first).to_contain_text("never ends")


def check_empty(page: Page) -> None:
    expect(page.locator("#detail")).to_be_disabled()
    expect(page.locator(".variants .row")).to_have_text(["100%(empty)"])


Check = Callable[[Page], None]
USING: list[Check] = [
    check_pointer,
    check_keyboard,
    check_fit,
    check_view_stays,
    check_slider,
    check_lists,
]
CHECKS: dict[str, list[Check]] = {
    "back-off": [check_figures],
    "shop": USING,
    "tangled-model": USING,
    "hostile": [check_names_are_text],
    "endless": [check_endless],
    "empty": [check_empty],
    "orders": [check_orders, *USING, check_in_a_notebook],
    "tangled": [check_endings, check_found_box, *USING],
    "work": [check_work],
    "numbers": [check_numbers],
    "hostile-log": [check_names_are_text],
}


def write_log(path: Path, cases: list[list[str]]) -> Path:
    start = datetime(2025, 1, 1, tzinfo=UTC)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["case", "activity", "timestamp"])
        for case, names in enumerate(cases):
            for step, name in enumerate(names):
                time = start + timedelta(hours=case + step**2)
                rows.writerow([f"<b>{case}", name, time.isoformat()])
    return path


def write_work(path: Path) -> Path:
    """A log with starts and ends, in which each activity waits 10 minutes."""
    rows = ["case,activity,start time,end time"]
    for case in range(6):
        time = datetime(2025, 1, 1, tzinfo=UTC)
        for name in ["Weld", "Weld", *["Paint"] * (case < 4), "Ship"]:
            end = time + timedelta(hours=10 if name == "Weld" else 1)
            rows.append(f"{case},{name},{time.isoformat()},{end.isoformat()}")
            time = end + timedelta(minutes=10)
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def extract_numbers(pdfa: Path, folder: Path) -> Path:
    source, model = folder / "digits.json", folder / "numbers.json"
    # What follows a digit depends on it, so a digit that was not asked about is guessed wrongly.
    shares = [0.01, 0.4, 0.2, 0.1, 0.05, 0.01, 0.01, 0.01, 0.005, 0.005]
    rows = [
        {str(digit): [shares[digit - last], digit] for digit in range(10)}
        for last in range(10)
    ]
    states = [{"stop": 0.2, "next": row} for row in rows]
    digits = {"alphabet": list("0123456789"), "separator": "", "states": states}
    source.write_text(
        json.dumps({"format": "pdfa", "version": 1, "initial": 0, **digits})
    )
    pattern = ["--pattern", "[1-9][0-9]?|100"]
    run(pdfa, "extract", source, *pattern, "--max-queries", "3", "-o", model)
    return model


def tangled_cases() -> list[list[str]]:
    """Walks on 60 states, each with six of 30 activities that lead anywhere."""
    draw = random.Random(1)
    ways = [
        [(f"Task {name:02}", draw.randrange(60)) for name in draw.sample(range(30), 6)]
        for _ in range(60)
    ]
    cases: list[list[str]] = [[] for _ in range(1500)]
    for case in cases:
        at = 0
        while not case or draw.random() > 0.1:
            name, at = draw.choices(ways[at], [32, 16, 8, 4, 2, 1])[0]
            case.append(name)
    return cases


def visit(browser: Browser, path: Path, checks: list[Check]) -> None:
    """Runs checks, during which the page must report no error and load nothing else."""
    page = browser.new_page(viewport={"width": 1400, "height": 900}, has_touch=True)
    problems: list[str] = []
    requests: set[str] = set()
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.add(request.url))
    page.goto(path.as_uri())
    for check in checks:
        assert not problems, problems
        print(f"{path.stem}: {check.__name__}", flush=True)
        check(page)
    assert not problems, problems
    assert requests == {path.as_uri()}, requests
    page.close()


def main() -> None:
    pdfa = Path(sys.argv[1]).resolve()
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        browser = playwright.chromium.launch(executable_path=chromium)
        logs = {
            "orders": ROOT / "examples/orders.csv",
            "tangled": write_log(folder / "tangled.csv", tangled_cases()),
            "work": write_work(folder / "work.csv"),
            "hostile-log": write_log(folder / "names.csv", [HOSTILE_NAMES[:8]] * 3),
        }
        models = write_models(pdfa, folder)
        models["numbers"] = extract_numbers(pdfa, folder)
        models["tangled-model"] = folder / "tangled.json"
        run(pdfa, "learn", logs["tangled"], "-o", models["tangled-model"])
        for subject, checks in CHECKS.items():
            path = folder / f"{subject}.html"
            if subject in logs:
                run(pdfa, "map", logs[subject], "-o", path)
            else:
                run(pdfa, "export", models[subject], "-o", path)
            visit(browser, path, checks)


if __name__ == "__main__":
    main()
