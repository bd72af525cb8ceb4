"""Writes the guide's two logs of a made-up checkout service, monday.log and tuesday.log.

Run it in this folder. Monday's orders are all normal, and three of Tuesday's go wrong.
"""

from __future__ import annotations

import random
from datetime import datetime, timedelta
from pathlib import Path

CHANCE = random.Random(1)


def order(fault: str | None) -> list[str]:
    """The lines of one order, without their times and its id."""
    items = CHANCE.choice([1, 1, 1, 2, 2, 3])
    lines = [
        f"INFO api: Order received from 10.0.{CHANCE.randrange(9)}.{CHANCE.randrange(250)}"
    ]
    lines += [
        f"INFO stock: Reserved item {CHANCE.randrange(100, 999)}" for _ in range(items)
    ]
    timeouts = 14 if fault == "retries" else CHANCE.choice([0] * 8 + [1, 1, 2])
    lines += ["WARN payment: Gateway timed out, retrying"] * timeouts
    if fault is None and CHANCE.random() < 0.12:
        return [*lines, "WARN payment: Card declined", "INFO api: Order cancelled"]
    charges = {"unpaid": 0, "charged twice": 2}.get(fault or "", 1)
    lines += [f"INFO payment: Charged {CHANCE.uniform(5, 300):.2f} EUR"] * charges
    return [*lines, f"INFO shipping: Label printed in {CHANCE.randrange(20, 90)} ms"]


def write(name: str, day: int, ids: range, faults: dict[int, str]) -> None:
    events, start = [], datetime(2026, 3, day, 9)
    for number in ids:
        start += timedelta(seconds=CHANCE.expovariate(1 / 4))
        time = start
        for line in order(faults.get(number)):
            time += timedelta(seconds=CHANCE.uniform(0.1, 2))
            level, message = line.split(" ", 1)
            events.append((time, f"{level} [order-{number}] {message}"))
    stamped = (
        f"{time.isoformat(' ', 'milliseconds')} {line}\n"
        for time, line in sorted(events)
    )
    Path(name).write_text("".join(stamped))


if __name__ == "__main__":
    write("monday.log", 2, range(1000, 1500), {})
    write(
        "tuesday.log",
        3,
        range(2000, 2300),
        {2041: "unpaid", 2127: "charged twice", 2210: "retries"},
    )
