"""A run as CSV: a row per decision."""

import csv
import math
from pathlib import Path

from beliefscope.episodes.recording import Run


def write_csv(run: Run, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["step", *map(_as_text, run.columns), "action", "events", "reason"])
        for row in run.rows():
            if row.step or not run.decides:  # where there are decisions, step 0 has none
                words = row.action_name, " ".join(row.events), row.reason
                numbers = (c[row.step].item() for c in run.columns.values())
                table.writerow(
                    [row.step, *(None if math.isnan(n) else n for n in numbers), *map(_as_text, words)]
                )


def _as_text(cell: str) -> str:
    """A recording may come from anyone, and a spreadsheet runs a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
