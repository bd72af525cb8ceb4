"""Writes the logs of a made-up checkout service. Run it in this folder.

In monday.log all orders are normal, and in tuesday.log three go wrong. The guide's app.log.1 and
app.log are one busy log that was rotated. In app.log four payments are slow, one has a wrong
status, and one order is charged twice.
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


def write_rotated(ids: range, faults: dict[int, str]) -> None:
    events, start = [], datetime(2026, 3, 4, 9)
    for number in ids:
        start += timedelta(seconds=CHANCE.expovariate(4))
        time, fault = start, faults.get(number)
        for line in order(fault):
            time += timedelta(seconds=CHANCE.uniform(0.1, 2))
            if "Charged" in line:
                time += timedelta(seconds=25 if fault == "slow" else 0)
                line += f", status {502 if fault == 'status' else 200}"
            level, message = line.split(" ", 1)
            stamp = time.isoformat(" ", "milliseconds")
            events.append(f"{stamp} {level} [order-{number}] {message}\n")
    events.sort()
    Path("app.log.1").write_text("".join(events[100:2500]))
    Path("app.log").write_text("".join(events[2500:3800]))


if __name__ == "__main__":
    write("monday.log", 2, range(1000, 1500), {})
    write(
        "tuesday.log",
        3,
        range(2000, 2300),
        {2041: "unpaid", 2127: "charged twice", 2210: "retries"},
    )
    slow = dict.fromkeys([3560, 3570, 3580, 3590], "slow")
    write_rotated(range(3000, 3900), slow | {3650: "status", 3700: "charged twice"})
