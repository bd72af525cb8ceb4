import subprocess
import sys
from pathlib import Path

import pandas as pd
import pdfa
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[4]


@pytest.fixture(scope="session")
def orders_csv(root):
    return root / "examples/orders.csv"


@pytest.fixture
def orders(orders_csv):
    return pd.read_csv(orders_csv, parse_dates=["timestamp"])


@pytest.fixture(scope="session")
def model(orders_csv):
    return pdfa.learn(orders_csv)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def command():
    """Runs the command that is installed with the package, and gives its standard output."""

    def run(*arguments, cwd=None):
        line = [sys.executable, "-m", "pdfa", *map(str, arguments)]
        done = subprocess.run(
            line, capture_output=True, text=True, cwd=cwd, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
