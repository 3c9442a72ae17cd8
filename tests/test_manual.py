import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import COMMAND, SAMPLES
from user import needs_xvfb

import beliefscope

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Each command runs as it is written, with these added to keep it short. The last of an option counts.
SHORTER = {
    "run": "--steps 50 --particles 300",
    "export": "--size 320x180 --fps 1",
    "evaluate": "--episodes 2 --steps 10 --particles 100",
    "calibrate stop-and-duck": "--episodes 2 --steps 10",
    "train": "--episodes 20",
    "fuzz stop-and-duck": "--pool 3 --steps 25 --tolerance 0.01 --particles 50",
    **dict.fromkeys(("info", "import", "decisions", "calibrate", "fuzz"), ""),
}
# The command, but it quits once the window has drawn what it was given.
GLANCE = """
import os
from beliefscope.app import cli
from beliefscope.app.window.canvas import Canvas
paint = Canvas.paintGL
def paint_then_quit(canvas):
    paint(canvas)
    if canvas.viewer.runs or canvas.viewer.overview or canvas.viewer.messages.error:
        os._exit(bool(canvas.viewer.messages.error))
Canvas.paintGL = paint_then_quit
cli.main()
"""


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def each_block(language):
    found = {f"{page.name} {n}": block for page in PAGES for n, block in enumerate(blocks(page, language))}
    return pytest.mark.parametrize("block", found.values(), ids=found)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_make_redraws_every_picture():
    assert [page for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text("utf-8")] == []
    recipes = "".join((ROOT / name).read_text("utf-8") for name in ("Makefile", "scripts/screenshots.py"))
    pictures = ROOT.glob("docs/images/*")
    assert [each for each in pictures if each.name not in recipes and f'"{each.stem}"' not in recipes] == []


@needs_xvfb
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_commands_run(page, qapp, tmp_path):
    """In order, among the files that they name."""
    folder = shutil.copytree(SAMPLES, tmp_path / "work")
    (folder / "robots").rename(folder / "MRCLAM_Dataset6")
    (configs := folder / "my/ppage/configs").mkdir(parents=True)
    grid = yaml.safe_load((folder / "grid.yaml").read_text())
    for section in "env", "agents", "observations", "rewards", "actions":
        (configs / f"{section}.yaml").write_text(yaml.safe_dump({section: grid[section]}))
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line.removeprefix("uv run "), comments=True)
        if program == "make":
            command = ["make", "--dry-run", "-C", ROOT, *words]
        else:
            more = SHORTER.get(" ".join(words[:2]), SHORTER.get("".join(words[:1])))
            command = (
                [sys.executable, "-c", GLANCE, *words] if more is None else [*COMMAND, *words, *more.split()]
            )
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200)
        assert program in ("make", "beliefscope") and result.returncode == 0, (line, result.stderr)


@each_block("python")
def test_python_examples_run(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(block, names)
    assert names.keys() & {"run", "env", "world"}


@each_block("yaml")
def test_scenario_examples_run(block, tmp_path):
    (tmp_path / "example.yaml").write_text(block)
    assert beliefscope.run(tmp_path / "example.yaml", steps=3).decisions == 3
