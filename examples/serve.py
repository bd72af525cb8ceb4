"""Serves a model to pdfa:  pdfa extract 'cmd:python3 examples/serve.py' -o model.json

Replace `distributions` with a call to your own model. It gets a whole batch at once.
"""

import json
import sys

ALPHABET = ["open", "read", "close"]


def distributions(prefixes: list[list[str]]) -> list[dict[str, object]]:
    """A program that holds at most two files open, and ends only with none."""
    rows: list[dict[str, object]] = [
        {"stop": 0.4, "next": {"open": 0.6}},
        {"stop": 0.0, "next": {"open": 0.2, "read": 0.5, "close": 0.3}},
        {"stop": 0.0, "next": {"read": 0.3, "close": 0.7}},
    ]
    held = [prefix.count("open") - prefix.count("close") for prefix in prefixes]
    return [rows[files % len(rows)] for files in held]


print(
    json.dumps({"alphabet": ALPHABET, "identity": "two files, version 1"}), flush=True
)
for request in sys.stdin:
    reply = {"distributions": distributions(json.loads(request)["prefixes"])}
    print(json.dumps(reply), flush=True)
