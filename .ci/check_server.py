"""Runs `pdfa` against a real llama-server, and checks it against the same weights under `hf:`.

Usage: check_server.py PDFA LLAMA_SERVER
"""

import csv
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from server_model import write_model

KEY = "a-key-for-this-check"
PROMPT = ["--prompt", "the roll is"]
# Some of these tokens are part of a character, and most are far down the server's list.
DIE = [*PROMPT, "--pattern", "[1-6]|one|two|é"]
AS_TOKENS = ["--format", "lines"]
TOLERANCE = 1e-3


@contextmanager
def serving(program: str, model: Path) -> Iterator[str]:
    """The address of a server on a free port of this machine."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --api-key {KEY} --threads 1 --parallel 4"
    full_precision = "--cache-type-k f32 --cache-type-v f32 --flash-attn off"
    command = [program, "-m", str(model), *options.split(), *full_precision.split()]
    log = model.with_suffix(".log")
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_healthy(port):
                is_starting = server.poll() is None and time.monotonic() < deadline
                assert is_starting, f"llama-server did not start:\n{log.read_text()}"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_healthy(port: int) -> bool:
    try:
        urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
    except OSError:
        return False
    return True


def pdfa(*arguments: str | Path, key: str = KEY, fails: bool = False) -> str:
    """What a run prints: its result, or its message if it is to fail."""
    done = subprocess.run(
        [sys.argv[1], *arguments],
        env={**os.environ, "OPENAI_API_KEY": key},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == fails, f"{arguments}: {done.stderr}"
    assert key not in done.stdout + done.stderr, f"{arguments} shows the key"
    return done.stderr if fails else done.stdout


def assert_close(found: list[float], expected: list[float], what: str) -> None:
    assert found, f"{what} is empty"
    for ours, theirs in zip(found, expected, strict=True):
        assert abs(ours - theirs) <= TOLERANCE * abs(theirs), (
            f"{what}: {ours}, {theirs}"
        )


def audited(source: list[str], *options: str) -> list[float]:
    """Both bounds on each figure of an audit."""
    report = json.loads(pdfa("audit", *source, *DIE, *options, "--json", "--top", "20"))
    texts = sorted(report["texts"], key=lambda row: str(row["text"]))
    assert len(texts) == 9, texts
    sides = [row[side] for row in texts for side in ("constrained", "conditioned")]
    return [figure[end] for figure in sides for end in ("low", "high")]


def scored(source: list[str], traces: Path) -> list[float]:
    rows = csv.DictReader(pdfa("score", *source, traces, *AS_TOKENS).splitlines())
    return [float(row["log_probability"]) for row in rows]


def check_answers(served: list[str], local: list[str], folder: Path) -> None:
    for options in [[], ["--temperature", "0.7"]]:
        assert_close(audited(served, *options), audited(local, *options), "audit")

    traces = folder / "traces.txt"
    traces.write_text("1\n6\no ne\non e\n")
    for options in [PROMPT, DIE]:
        expected = scored([*local, *options], traces)
        assert_close(scored([*served, *options], traces), expected, "score")

    model, stats = folder / "die.json", folder / "stats.json"
    extract = ["extract", *served, *DIE, "--partition", "exact", "-o", str(model)]
    for run in range(2):
        pdfa(*extract, "--cache", folder / "answers.jsonl", "--stats", stats)
        assert (json.loads(stats.read_text())["cached_answers"] > 0) == (run == 1)
        assert_close(scored([str(model)], traces), expected, "extract")
    for path in [model, stats, folder / "answers.jsonl"]:
        assert KEY not in path.read_text(encoding="utf-8"), f"{path} holds the key"

    faces = pdfa("sample", *served, *PROMPT, "--pattern", "[1-6]", "-n", "2000")
    assert set(faces.split()) == set("123456"), faces
    assert len(pdfa("predict", *served, *PROMPT, traces, *AS_TOKENS).splitlines()) == 4


def check_failures(served: list[str], folder: Path) -> None:
    assert "HTTP 401" in pdfa("audit", *served, *DIE, key="another-key", fails=True)
    assert "--tokenizer" in pdfa("audit", served[0], *DIE, fails=True)
    assert "context size" in pdfa("sample", *served, "--prompt", "!" * 9000, fails=True)

    # The same tokens, under other numbers.
    other = folder / "other"
    write_model(other)
    tokenizer = json.loads((other / "tokenizer.json").read_text())
    numbers = tokenizer["model"]["vocab"]
    ordinary = list(numbers)[:-1]
    numbers.update({token: at for at, token in enumerate(reversed(ordinary))})
    (other / "tokenizer.json").write_text(json.dumps(tokenizer))
    message = pdfa("audit", served[0], "--tokenizer", other, *DIE, fails=True)
    assert "is not that of the server's model" in message, message


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serving(sys.argv[2], write_model(folder)) as address:
            served = [address, "--tokenizer", name]
            check_answers(served, [f"hf:{folder}"], folder)
            check_failures(served, folder)
    print("every command agrees between llama-server and hf:")


main()
