"""The process that turns a Recorder's folder of entries into a recording. The folder is private to its
user."""

import heapq
import itertools
import os
import pickle
import shutil
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beliefscope.episodes.container import write_steps
from beliefscope.episodes.logs.entry import Entry
from beliefscope.episodes.logs.recorder import LATENESS
from beliefscope.episodes.logs.scribe import ended, records, with_truth
from beliefscope.errors import InputError, os_message


class Unfinished(Exception):
    """The logging program failed, or was killed."""


def items(folder: Path) -> Iterator[Any]:
    """Each item in turn, then False if the logging program is gone."""
    gone = threading.Event()

    def watch() -> None:
        os.read(0, 1)  # nothing is ever sent, so this returns when the pipe closes
        gone.set()

    threading.Thread(target=watch, daemon=True).start()
    for file in (folder / str(number) for number in itertools.count()):
        while not file.exists():
            if gone.wait(0.01) and not file.exists():
                yield False
        yield pickle.loads(file.read_bytes())
        file.unlink()


def in_order(source: Iterator[Any], ending: list[bool]) -> Iterator[Entry]:
    """Entries by time, with those of one moment merged. `ending` receives whether the log is whole."""
    held: dict[float, Entry] = {}
    times: list[float] = []
    for item in source:
        if isinstance(item, bool):
            ending.append(item)
            break
        if item.time in held:
            held[item.time].merge(item)
        else:
            held[item.time] = item
            heapq.heappush(times, item.time)
        while times[0] < item.time - LATENESS:
            yield held.pop(heapq.heappop(times))
    yield from (held[time] for time in sorted(times))


def main(folder: Path) -> None:
    source, ending = items(folder), list[bool]()
    header, path, force = next(source)

    def steps() -> Iterator[Any]:
        yield from records(with_truth(in_order(source, ending)))
        if not ending[0]:
            raise Unfinished

    try:
        for _ in write_steps(path, header, ended(steps()), force):
            pass
    except Unfinished:
        pass
    except (OSError, InputError) as error:
        print(os_message(error) if isinstance(error, OSError) else error)
        sys.exit(1)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
