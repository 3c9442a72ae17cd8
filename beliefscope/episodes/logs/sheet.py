"""Reading a table as spreadsheets and loggers save them."""

import csv
import itertools
import logging
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from beliefscope.errors import InputError

MAX_BYTES = 2_000_000_000
SEARCHED = 60  # lines, for the header
CHUNK = 50_000  # rows
ABSENT = {"", "na", "n/a", "#n/a", "none", "null", "nothing", "missing"}
COMMENT = re.compile(r"%|#(?![A-Z/0]+[!?]$|N/A$)")  # but not a spreadsheet's error, such as #DIV/0!
DATE = re.compile(r"\s*(\d+[-/.]\d+[-/.]\d|\d{8}T)")  # in any order, though only ISO 8601 is read
NOT_UTF8 = "is not UTF-8 text. If it is a spreadsheet, save it as CSV in UTF-8."
SEPARATORS = ",", ";", "\t", "|", " "


def plain(name: str) -> str:
    """A column's name without its case, spacing or punctuation."""
    return "_".join(re.findall(r"[^\W_]+|°", name.lower()))


def _split(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return (line.split() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@dataclass
class Sheet:
    path: Path
    names: list[str]  # as written
    separator: str
    skipped: int  # lines before the first row

    @classmethod
    def open(
        cls, path: Path, is_header: Callable[[list[str]], bool], bare: Sequence[str] = ()
    ) -> "Sheet | None":
        """The table under the first line that `is_header`. If there is none, a table of numbers with as many
        columns as `bare` takes those names."""
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(
                    f"{path}: is over {MAX_BYTES / 1e9:g} GB, which is more than can be imported."
                )
            with path.open(encoding="utf-8-sig", errors="replace") as stream:
                head = [stream.readline(100_000) for _ in range(SEARCHED)]
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        if "\0" in head[0]:
            raise InputError(f"{path}: {NOT_UTF8}")
        for (number, line), separator in itertools.product(enumerate(head), SEPARATORS):
            line = re.sub(r"\s+(?=[\[(])", "", line.lstrip("#%"))  # a unit stays with its name
            names = [name.strip() for name in next(_split(iter([line]), separator), [])]
            if is_header(names):
                if "\ufffd" in line:  # what a letter in another encoding was read as
                    raise InputError(f"{path}: {NOT_UTF8}")
                return cls(path, names, separator, number + 1)
        for number, line in enumerate(head):
            if len(cells := line.split()) == len(bare) > 0 and all(
                re.fullmatch(r"[-+.\d]+([eE][-+]?\d+)?", c) for c in cells
            ):
                return cls(path, list(bare), " ", number)
        return None

    def read(
        self,
        numbers: Sequence[int],
        others: Sequence[int] = (),
        texts: Sequence[int] = (),
        dates: Sequence[int] = (),
    ) -> dict[int, np.ndarray]:
        """Columns by their place, and under -1 each row's number in the file. An empty number is nan. A
        column among `others` is left out if it holds anything but numbers. Those of the `numbers` that are
        `dates` come as seconds since 1970."""
        columns: dict[int, list[np.ndarray]] = {k: [] for k in (-1, *numbers, *others, *texts)}
        marks: dict[str, str] = {}  # where each decimal mark was first seen
        for lines, rows in self._chunks(max([*numbers, *texts])):
            columns[-1].append(np.array(lines))
            for k in [k for k in columns if k >= 0]:
                cells = [row[k] for row in rows]
                try:
                    if k in texts:
                        columns[k].append(np.char.strip(cells))
                    elif k in dates:
                        columns[k].append(self._seconds(cells, lines, k))
                    else:
                        columns[k].append(self._numbers(cells, lines, k, marks))
                except InputError as error:
                    if k not in others:
                        raise
                    if columns[k] or sum(cell[-1:].isdigit() for cell in cells) > len(cells) / 2:
                        logging.getLogger("beliefscope").warning(f"{error} That column is left out.")
                    del columns[k]
        if not columns[-1]:
            raise InputError(f"{self.path}: has a header, but no rows.")
        if len(marks) > 1:
            raise InputError(
                f"{self.path}: {marks[',']} has a comma, and {marks['.']} a point. "
                "Use one decimal mark, and no thousands separator."
            )
        return {k: np.concatenate(parts) for k, parts in columns.items()}

    def dated(self, column: int) -> bool:
        """Whether it holds dates and times."""
        return any(DATE.match(rows[0][column]) for _, rows in itertools.islice(self._chunks(column, 1), 1))

    def check(self, read: dict[int, np.ndarray], column: int, limit: float, gaps: bool = False) -> None:
        """Refuse a number beyond the limit; and one that is absent, unless `gaps` are allowed."""
        numbers = read[column]
        wrong = np.isfinite(numbers) & (abs(numbers) > limit) if gaps else ~(abs(numbers) <= limit)
        for line in read[-1][wrong][:1]:
            raise InputError(
                f"{self.path}: {self.where(line, column)}: should be a number within ±{limit:g}."
            )

    def where(self, line: int, column: int) -> str:
        return f"row {line}, column {self.names[column]!r}"

    def _chunks(self, needed: int, size: int = CHUNK) -> Iterator[tuple[list[int], list[list[str]]]]:
        width, lines, rows = len(self.names), list[int](), list[list[str]]()
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            source, line = _split(itertools.islice(stream, self.skipped, None), self.separator), self.skipped
            try:
                for line, row in enumerate(source, self.skipped + 1):
                    # A quick test, which an ordinary row passes.
                    if len(row) != width or not row[0] or row[0][0] in "#% " or row[0] == self.names[0]:
                        if (
                            not "".join(row).strip()
                            or COMMENT.match(row[0])
                            or [cell.strip() for cell in row] == self.names
                        ):
                            continue
                        if (
                            len(row) <= (needed if self.separator != " " else width - 1)
                            or "".join(row[width:]).strip()
                        ):
                            raise InputError(
                                f"{self.path}: row {line} has {len(row)} cells, but the header has {width}."
                            )
                        row = row + [""] * (width - len(row))
                    lines.append(line)
                    rows.append(row)
                    if len(rows) == size:
                        yield lines, rows
                        lines, rows = [], []
            except csv.Error as error:
                raise InputError(
                    f"{self.path}: row {line + 1}: {error}. A quotation mark may be left open."
                ) from None
        if rows:
            yield lines, rows

    def _seconds(self, cells: list[str], lines: list[int], column: int) -> np.ndarray:
        seconds = np.empty(len(cells))
        for n, cell in enumerate(cells):
            try:
                moment = datetime.fromisoformat(cell.strip())
            except ValueError:
                problem = f"{cell[:40]!r} is not a date and time such as 2026-03-01 14:05:00.25."
                raise InputError(f"{self.path}: {self.where(lines[n], column)}: {problem}") from None
            seconds[n] = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        return seconds

    def _numbers(self, cells: list[str], lines: list[int], column: int, marks: dict[str, str]) -> np.ndarray:
        joined = "\n".join(cells)
        found = {
            mark: lines[joined.count("\n", 0, joined.index(mark)) % len(lines)]
            for mark in ".,"
            if mark in joined
        }
        tidy = (
            [cell.replace(",", ".").replace("−", "-") for cell in cells]
            if "," in found or "−" in joined
            else cells
        )
        try:
            numbers = np.array(tidy, float)
        except ValueError:
            numbers = np.empty(len(cells))
            for n, cell in enumerate(tidy):
                try:
                    numbers[n] = math.nan if cell.strip().lower() in ABSENT else float(cell)
                except ValueError:
                    raise InputError(
                        f"{self.path}: {self.where(lines[n], column)}: {cells[n][:40]!r} is not a number."
                    ) from None
        for mark, line in found.items():
            marks.setdefault(mark, self.where(line, column))
        return numbers
