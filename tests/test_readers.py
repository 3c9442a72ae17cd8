"""Every reader, on the files in samples/: as people save them, and with slips in them."""

import re
import shutil

import pytest
from helpers import SAMPLES
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import beliefscope
from beliefscope import InputError
from beliefscope.render.export import picture
from beliefscope.render.frames import frame
from beliefscope.render.style import style_for


def simulated(name):
    return lambda folder: beliefscope.run(folder / name, steps=2)


def imported(*names, **options):
    def read(folder):
        given = {"map": folder / "office.yaml"} if "truth.csv" in names else options
        return beliefscope.import_files(
            [folder / name for name in names], folder / "a.mcap", force=True, **given
        )

    return read


TABLES = imported("truth.csv", "particles.csv")
READERS = {
    **{name: simulated(name) for name in ("driving.yaml", "grid.yaml", "planar.yaml")},
    "town.yaml": simulated("driving.yaml"),
    **dict.fromkeys(("truth.csv", "particles.csv", "office.yaml", "office.pgm"), TABLES),
    "poses.txt": imported("poses.txt"),
    "decisions.csv": imported("decisions.csv", map="small_loop"),
    "rulings.jsonl": imported("rulings.jsonl"),
    **{f"robots/{file.name}": imported("robots", particles=40) for file in sorted(SAMPLES.glob("robots/*"))},
}
SLIPS = [
    *("", " ", "\n", "\t", "\0", "é", ",", ";", '"', "#", "[", "{", ":", "&a", "*a", "[]", "{}", "[1, 2]"),
    *(
        "0",
        "-1",
        "0.5",
        "2",
        "1e-3",
        "1e-300",
        "1e300",
        "1e999",
        "9" * 30,
        "nan",
        ".nan",
        ".inf",
        "true",
        "null",
    ),
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "mes données")


def contents(run):
    return run.scenario.map, [run.checksums(step) for step in range(len(run))]


@pytest.mark.parametrize("name", [n for n in READERS if n != "office.pgm"])
def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(folder, name):
    clean, text = contents(READERS[name](folder)), (folder / name).read_text()
    (folder / name).write_text(f"\n{text}\n\n", "utf-8-sig", newline="\r\n")
    assert contents(READERS[name](folder)) == clean


@pytest.mark.parametrize("name", ["truth.csv", "particles.csv", "decisions.csv"])
def test_a_title_semicolons_and_decimal_commas_change_nothing(folder, name):
    clean, text = contents(READERS[name](folder)), (folder / name).read_text()
    (folder / name).write_text(
        "Messung vom Montag;;\n;;\n" + text.replace(",", ";").replace(".", ",").upper()
    )
    assert contents(READERS[name](folder))[0] == clean[0]
    assert [each[0] for each in contents(READERS[name](folder))[1]] == [each[0] for each in clean[1]]


@pytest.mark.parametrize("name", READERS)
@settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
@given(edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(SLIPS)), min_size=1, max_size=2))
def test_a_file_with_slips_gives_a_run_that_draws_or_one_message(folder, name, edits):
    pieces = re.findall(r"[-\w.]+|\W+", (SAMPLES / name).read_text())
    for place, slip in edits:
        pieces[place % len(pieces)] = slip
    (folder / name).write_text("".join(pieces), "utf-8")
    try:
        run = READERS[name](folder)
    except InputError as error:
        assert str(error) and "\n" not in str(error)
    else:
        style = style_for((320, 180), "dark")
        assert run.describe()["complete"] and picture(frame(run, run.duration, style), style).any()


@pytest.mark.parametrize(
    "text",
    [
        "training: &a {again: *a}",
        "a0: &a0 [0, 0]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    ],
)
def test_aliases_cannot_make_a_file_endless(folder, text):
    (folder / "driving.yaml").write_text(text)
    with pytest.raises(InputError, match="over 500,000 values"):
        READERS["driving.yaml"](folder)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("driving.yaml", "particles: 40", "particles: 5000001", "5000000"),
        ("driving.yaml", "max_steps: 18", "max_steps: 6000006", "1,000,000 decisions"),
        ("town.yaml", "tiles:\n", "tiles:\n" + "  - [grass, grass, grass]\n" * 198, "the limit is 200"),
        ("grid.yaml", "size: 6", "size: 1001", "1000"),
        ("office.pgm", "4 4", "10001 4", "10,000 a side"),
    ],
)
def test_input_just_past_a_limit_is_refused(folder, name, old, new, message):
    (folder / name).write_text((SAMPLES / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        READERS[name](folder)
