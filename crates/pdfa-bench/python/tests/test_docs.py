"""The types, the docstrings, the guide and the notebooks are true."""

import doctest
import inspect
import re
import shutil

import nbclient
import nbformat
import pdfa
import pytest
from pdfa import _keywords, _logs, _models, _options

JOBS = {
    "learn": (pdfa.learn, _options.Learn),
    "outliers": (pdfa.outliers, _options.Outliers),
    "map": (pdfa.map, _options.Map),
    "compare": (pdfa.compare, _options.Compare),
    "traces": (pdfa.traces, _options.Read),
    "score": (pdfa.Model.score, _options.Score),
    "predict": (pdfa.Model.predict, _options.Predict),
    "sample": (pdfa.Model.sample, _options.Sample),
    "audit": (pdfa.Model.audit, _options.Audit),
    "extract": (pdfa.Model.extract, _options.Extract),
    "info": (pdfa.Model.info, _options.Info),
    "probability": (pdfa.Model.probability, _options.Question),
    "export": (pdfa.Model.export, _options.Export),
    "open": (pdfa.LanguageModel.__init__, _options.Open),
}


def test_every_subcommand_is_a_job(command):
    listed = re.findall(r"^  (\w+)  ", command("--help"), re.MULTILINE)
    assert set(listed) - {"completions", "help"} == JOBS.keys() - {"open"}


@pytest.mark.parametrize("job", JOBS)
def test_every_option_has_a_typed_keyword(job):
    function, types = JOBS[job]
    named = inspect.signature(function).parameters.keys()
    assert types.__annotations__.keys() == _keywords.keywords(job).keys() - named
    assert all(
        f"    {keyword}=" in function.__doc__ for keyword in types.__annotations__
    )


@pytest.mark.parametrize("module", [pdfa, _logs, _models])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.fixture
def folder(root, tmp_path, monkeypatch):
    shutil.copytree(root / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page", ["README.md", pytest.param("docs/guide-python.md", marks=pytest.mark.hub)]
)
def test_pages(page, root, folder):
    blocks = re.findall(
        r"^```python\n(.*?)^```", (root / page).read_text(), re.DOTALL | re.MULTILINE
    )
    assert blocks
    exec("\n".join(blocks), {})  # noqa: S102


@pytest.mark.parametrize(
    "name", ["process-log", pytest.param("audit", marks=pytest.mark.hub)]
)
def test_notebooks(name, folder):
    notebook = nbformat.read(folder / f"examples/notebooks/{name}.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=folder / "examples/notebooks")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    assert sum("<iframe" in page or "<style" in page for page in pages) >= 2
