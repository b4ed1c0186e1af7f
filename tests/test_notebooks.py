"""The notebooks run, and give what is stored in them. As a script, this stores their results."""

import os
import shutil

import nbclient
import nbformat
import pytest

from models import hub_file
from support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def executed(path, folder):
    notebook = nbformat.read(path, 4)
    client = nbclient.NotebookClient(notebook, record_timing=False)
    client.execute(cwd=folder, env=os.environ | {"COLUMNS": "100"})
    notebook.metadata.language_info = {"name": "python"}
    return notebook


def results(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output.data["text/plain"] for output in outputs if "data" in output]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook(path, tmp_path):
    for name in ("mbert", "xlm-r", "t5"):
        hub_file(name)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "notebooks").mkdir()
    stored = results(nbformat.read(path, 4))
    assert stored
    assert results(executed(path, tmp_path / "notebooks")) == stored, "run `make notebooks`"


if __name__ == "__main__":
    for path in NOTEBOOKS:
        nbformat.write(executed(path, path.parent), path)
