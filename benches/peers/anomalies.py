"""Scores traces with scikit-learn's usual detectors, on their counts of events.

Usage: anomalies.py TRAIN TEST, with a trace a line, or anomalies.py --log LOG PATTERN, which ranks
the sessions of a gzipped raw log after Drain3. Prints each detector's scores by trace number or
session id. A higher score is more unusual.
"""

from __future__ import annotations

import gzip
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.feature_extraction import DictVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

Counts = dict[str, Counter[str]]


def numbered(path: str) -> Counts:
    lines = Path(path).read_text().splitlines()
    return {str(number): Counter(line.split()) for number, line in enumerate(lines, 1)}


def sessions(path: str, pattern: str) -> Counts:
    from drain3 import TemplateMiner
    from drain3.masking import MaskingInstruction
    from drain3.template_miner_config import TemplateMinerConfig

    settings = TemplateMinerConfig()
    settings.masking_instructions = [MaskingInstruction(r"\S*\d\S*", "*")]
    miner = TemplateMiner(config=settings)
    counts: Counts = {}
    with gzip.open(path, "rt") as log:
        for line in log:
            if session := re.search(pattern, line):
                template = str(miner.add_log_message(line)["cluster_id"])
                counts.setdefault(session.group(), Counter())[template] += 1
    return counts


def scores(train: Counts, test: Counts) -> dict[str, Any]:
    columns = DictVectorizer(sparse=False).fit([*train.values(), *test.values()])
    old, new = (columns.transform(list(counts.values())) for counts in (train, test))
    found = {
        "isolation forest": -IsolationForest(random_state=0).fit(old).score_samples(new)
    }

    rarity = np.log((1 + len(old)) / (1 + np.count_nonzero(old, axis=0))) + 0.001
    components = PCA(n_components=0.95).fit(old * rarity)
    rebuilt = components.inverse_transform(components.transform(new * rarity))
    found["PCA"] = np.square(new * rarity - rebuilt).sum(axis=1)

    # A log's own trace is its own nearest neighbour, which does not count.
    own = int(train is test)
    index = NearestNeighbors(metric="manhattan").fit(normalize(old, "l1"))
    distances, _ = index.kneighbors(normalize(new, "l1"), 40 + own)
    return found | {f"neighbour {k}": distances[:, k - 1 + own] for k in (1, 5, 40)}


def main() -> None:
    if sys.argv[1] == "--log":
        train = test = sessions(*sys.argv[2:])
    else:
        train, test = map(numbered, sys.argv[1:])
    found = scores(train, test).items()
    print(
        json.dumps(
            {name: dict(zip(test, row.tolist(), strict=True)) for name, row in found}
        )
    )


if __name__ == "__main__":
    main()
