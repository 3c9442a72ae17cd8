import re
from pathlib import Path

import pytest

import beliefscope

ROOT = Path(__file__).parents[1]
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)


def blocks(language):
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    found = [
        block
        for page in pages
        for block in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    return pytest.mark.parametrize("block", found, ids=range(len(found)))


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@blocks("python")
def test_python_examples_run(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(block, names)
    assert names.keys() & {"run", "env", "world"}


@blocks("yaml")
def test_scenario_examples_run(block, tmp_path):
    (tmp_path / "example.yaml").write_text(block)
    assert beliefscope.run(tmp_path / "example.yaml", steps=3).decisions == 3
