"""The examples in the docs, the docstrings and the notebooks run as written."""

import doctest
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import subword
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def checkout(in_tmp):
    shutil.copytree(ROOT / "examples", in_tmp / "examples")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_in_a_page(page):
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_commands_in_the_command_line_page():
    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    [script] = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    output = subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], env=env)
    assert b"bytes_per_token" in output


@pytest.mark.parametrize("module", [subword, subword.loading, subword.tokenizer, subword.training])
def test_docstrings(module):
    tok = subword.train(texts=["low lower lowest"] * 2, merges=3)
    result = doctest.testmod(module, extraglobs={"subword": subword, "tok": tok})
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda p: p.name)
def test_a_notebook(path, in_tmp, monkeypatch):
    (in_tmp / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    names = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert isinstance(names["tok"], subword.Tokenizer)
