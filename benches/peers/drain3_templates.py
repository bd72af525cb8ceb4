"""Mines a log's templates with Drain3, with digits masked and otherwise on its defaults.

Usage: drain3_templates.py LOG. Prints each line's group, and the time of the mining alone.
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig


def main() -> None:
    lines = Path(sys.argv[1]).read_text(errors="replace").splitlines()
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(r"\d+", "NUM")]
    miner = TemplateMiner(config=config)
    start = time.perf_counter()
    groups = [miner.add_log_message(line)["cluster_id"] for line in lines]
    print(json.dumps({"seconds": time.perf_counter() - start, "groups": groups}))


if __name__ == "__main__":
    main()
