"""Learn small probabilistic automata from traces or from a language model, and use them.

>>> import pdfa
>>> model = pdfa.learn([["open", "close"], ["open", "read", "close"]] * 100)
>>> model.score([["open", "close"], ["close", "open"]]).anomalous.tolist()
[False, True]

Each function does the job of the `pdfa` subcommand of its name. A keyword is that command's option
with underscores. What the command says on standard error goes to the logger "pdfa", at level INFO.
"""

from ._errors import Error, InputError, ModelError, UsageError
from ._logs import compare, learn, map, outliers, traces
from ._models import LanguageModel, Model, load
from ._native import VERSION
from ._results import Answer, Audit, Map, Probability

__version__ = VERSION

__all__ = [
    "Answer",
    "Audit",
    "Error",
    "InputError",
    "LanguageModel",
    "Map",
    "Model",
    "ModelError",
    "Probability",
    "UsageError",
    "compare",
    "learn",
    "load",
    "map",
    "outliers",
    "traces",
]
