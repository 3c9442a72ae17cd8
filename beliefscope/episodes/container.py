"""The recording format: how steps are laid out in an MCAP file. docs/recordings.md describes it.

Each step is two chunks: its bulk, then its row. A step exists once its row does, so a file that was cut
short is read just like a whole one, and opening a file decompresses nothing but rows.
"""

import itertools
import json
import os
import struct
import tempfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import nullcontext
from functools import reduce
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from mcap.data_stream import ReadDataStream, RecordBuilder
from mcap.opcode import Opcode
from mcap.records import Chunk, ChunkIndex, Message, Metadata
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC, Writer

from beliefscope.agents.decision import Cost, Reasons
from beliefscope.agents.supervision.records import Ruling
from beliefscope.belief.cloud import Belief, WholeBelief
from beliefscope.belief.grid import GridBelief
from beliefscope.episodes.steps import Header, Record, Row
from beliefscope.errors import InputError
from beliefscope.files import Data, finished, validate, writing
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import WORLDS, part

FORMAT = 1
MAGIC = MCAP0_MAGIC
# In the order of their channel ids, from 1. The belief's arrays follow, each under its own name.
JSON_TOPICS = (
    "/step",
    "/truth",
    "/observation",
    "/belief",
    "/estimates",
    "/reasons",
    "/cost",
    "/digest",
    "/ruling",
)
REASONS, COST, DIGEST, RULING = 5, 6, 7, 8
BELIEFS: dict[str, Any] = {"cloud": Belief, "whole cloud": WholeBelief, "grid": GridBelief}

_RECORD_HEAD = struct.Struct("<BQ")  # opcode, length


class Digest(Data):
    """Of a step's truth, observation and belief, so that runs are compared without reading those."""

    crc32: int


def _types(world: str) -> tuple[tuple[Any, ...], Any]:
    """The type of each JSON topic, and of the belief."""
    records = part("sim", world, "records")
    belief = BELIEFS[records.BELIEF]
    own = records.Truth, records.Observation, belief.SUMMARY, records.Estimates
    return (Row, *own, Reasons, Cost, Digest, Ruling), belief


def _checksum(about: dict[str, str]) -> str:
    """MCAP guards chunks against damage, but not metadata."""
    return str(zlib.crc32("\n".join(about[key] for key in sorted(about)).encode()))


class _ParkedIndex:
    """The library keeps an entry for each chunk until the end, at about a kilobyte a step. This takes the
    place of that list, and keeps them on disk."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def append(self, index: ChunkIndex) -> None:
        index.write(record := RecordBuilder())
        self._stream.write(record.end())

    def __iter__(self) -> Iterator[ChunkIndex]:
        for start, _ in _records(self._stream, 0, Opcode.CHUNK_INDEX):
            yield ChunkIndex.read(_body(self._stream, start))


class StepWriter:
    """Each step is in the file by the time `add` returns."""

    def __init__(self, stream: BinaryIO, scratch: Any, header: Header) -> None:
        scenario, self._writer = header.scenario, Writer(stream)
        self._writer._Writer__chunk_indices = _ParkedIndex(scratch)  # type: ignore[attr-defined]
        self._writer.start(library=f"beliefscope {version('beliefscope')}")
        about = {
            "format": str(FORMAT),
            "world": scenario.world,
            "name": scenario.name,
            "settings": scenario.settings.model_dump_json(),
            "map": scenario.map.model_dump_json(),
            "fingerprint": header.fingerprint,
            "seed": str(header.seed),
            "policy": header.policy,
            "policy_input": header.policy_input,
            "origin": header.origin,
            "simulated": json.dumps(header.simulated),
        }
        self._writer.add_metadata("beliefscope", {**about, "crc32": _checksum(about)})
        models, belief = _types(scenario.world)
        for topic, model in zip(JSON_TOPICS, models, strict=True):
            schema = json.dumps(model.model_json_schema()).encode()
            schema_id = self._writer.register_schema(f"beliefscope.{model.__name__}", "jsonschema", schema)
            self._writer.register_channel(topic, "json", schema_id)
        for name, dtype in belief.ARRAYS.items():
            self._writer.register_channel(f"/{name}", "numpy", 0, {"dtype": json.dumps(dtype.descr)})

    def add(self, record: Record) -> None:
        row, belief = record.row, record.belief
        parts = record.truth, record.observation, belief and belief.summary, belief and belief.estimates
        bulk = {k: data.model_dump_json().encode() for k, data in enumerate(parts, 1) if data is not None}
        bulk |= {
            k: getattr(belief, name).tobytes()
            for k, name in enumerate(belief.ARRAYS if belief else (), len(JSON_TOPICS))
        }
        digest = Digest(crc32=reduce(lambda crc, payload: zlib.crc32(payload, crc), bulk.values(), 0))
        bulk |= {REASONS: record.reasons.model_dump_json().encode()} if record.reasons else {}
        small = {
            k: data.model_dump_json().encode()
            for k, data in {DIGEST: digest, COST: record.cost, RULING: record.ruling, 0: row}.items()
            if data
        }
        time = round(row.time * 1e9)
        for chunk in (bulk or {1: b"null"}, small):  # MCAP writes no empty chunk
            for k, payload in chunk.items():
                self._writer.add_message(k + 1, time, payload, time, row.step)
            self._writer.flush()

    def finish(self) -> None:
        self._writer.finish()


def write_steps(
    path: Path, header: Header, records: Iterable[Record], force: bool = False, ahead: int = 1
) -> Generator[int, None, None]:
    """Record, yielding each step's number once it is in the file. There is no file until `ahead` steps exist.

    An old file gives way only to a whole run. A new name is written directly, to outlast a crash.
    """
    records = iter(records)
    if not (first := list(itertools.islice(records, ahead))):
        return
    with (
        finished(path, True) if force and path.exists() else nullcontext(path) as target,
        writing(target),
        target.open("xb") as stream,
        tempfile.SpooledTemporaryFile(1 << 18) as scratch,
    ):
        writer = StepWriter(stream, scratch, header)
        try:
            for record in itertools.chain(first, records):
                writer.add(record)
                yield record.row.step
        finally:
            writer.finish()


def _records(stream: BinaryIO, offset: int, opcode: int) -> Iterator[tuple[int, int]]:
    """Where each whole record of one kind starts and ends. The library's own index is at the end of a file,
    so it is missing from one that is being written or was cut short."""
    size = stream.seek(0, os.SEEK_END)
    while offset + _RECORD_HEAD.size <= size:
        stream.seek(offset)
        found, length = _RECORD_HEAD.unpack(stream.read(_RECORD_HEAD.size))
        start, offset = offset, offset + _RECORD_HEAD.size + length
        if offset > size or found in (0, Opcode.DATA_END):
            return
        if found == opcode:
            yield start, offset


def _body(stream: BinaryIO, offset: int) -> ReadDataStream:
    stream.seek(offset)
    _, length = _RECORD_HEAD.unpack(stream.read(_RECORD_HEAD.size))
    return ReadDataStream(BytesIO(stream.read(length)))


def _payloads(stream: BinaryIO, offset: int) -> dict[int, bytes]:
    """A chunk's messages by their place among the topics."""
    records = breakup_chunk(Chunk.read(_body(stream, offset)), validate_crc=True)
    return {record.channel_id - 1: record.data for record in records if isinstance(record, Message)}


def read_header(stream: BinaryIO, where: object) -> tuple[Header, int]:
    """The header, and the offset at which steps begin."""
    if stream.read(len(MAGIC)) != MAGIC:
        raise InputError(f"{where}: is not an MCAP file, so not a recording. `beliefscope run` makes one.")
    try:
        start, end = next(_records(stream, len(MAGIC), Opcode.METADATA))
        about = Metadata.read(_body(stream, start)).metadata
        format_version, world = int(about["format"]), about["world"]
        if format_version > FORMAT or world not in WORLDS:
            raise InputError(
                f"{where}: is a format {format_version} {world} recording. Upgrade beliefscope to open it."
            )
        if about.pop("crc32") != _checksum(about):
            raise InputError(f"{where}: its header is damaged.")
        module = part("sim", world, "scenario")
        settings = validate(module.Settings, json.loads(about["settings"]), where)
        scenario = Scenario(about["name"], settings, validate(module.Map, json.loads(about["map"]), where))
        made = (
            about["fingerprint"],
            about["policy"],
            about["policy_input"],
            about["origin"],
            about["simulated"] == "true",
        )
        return Header(scenario, *made), end
    except InputError:
        raise
    except Exception as error:  # damaged bytes can fail in any of the decoders
        raise InputError(
            f"{where}: has no readable beliefscope header. It is another tool's, or damaged."
        ) from error


class Summary(NamedTuple):
    """What is read of every step on opening."""

    row: Row
    cost: Cost | None
    ruling: Ruling | None
    checksums: tuple[int, int]  # of the state, and of the row
    bulk: int  # where the step's two chunks start, and where the second ends
    start: int
    end: int


def read_rows(stream: BinaryIO, offset: int) -> Iterator[Summary]:
    """From `offset` to the first damaged or missing row."""
    chunks = _records(stream, offset, Opcode.CHUNK)
    for (bulk, _), (start, end) in zip(chunks, chunks, strict=False):
        try:
            payloads = _payloads(stream, start)
            row = Row.model_validate_json(payloads[0])
            checksums = zlib.crc32(payloads[DIGEST]), zlib.crc32(payloads[0])
            cost = Cost.model_validate_json(payloads[COST]) if COST in payloads else None
            ruling = _ruling(payloads)
        except Exception:
            return
        yield Summary(row, cost, ruling, checksums, bulk, start, end)


def read_row(stream: BinaryIO, offset: int) -> Row:
    return Row.model_validate_json(_payloads(stream, offset)[0])


def _ruling(payloads: dict[int, bytes]) -> Ruling | None:
    return Ruling.model_validate_json(payloads[RULING]) if RULING in payloads else None


def read_ruling(stream: BinaryIO, offset: int) -> Ruling | None:
    return _ruling(_payloads(stream, offset))


def read_record(stream: BinaryIO, world: str, bulk: int, row: int) -> Record:
    payloads, (models, belief) = _payloads(stream, bulk), _types(world)
    truth, observation, summary, estimates, reasons = (
        None if payloads.get(k, b"null") == b"null" else models[k].model_validate_json(payloads[k])
        for k in range(1, REASONS + 1)
    )
    arrays = (
        np.frombuffer(payloads[k], dtype) for k, dtype in enumerate(belief.ARRAYS.values(), len(JSON_TOPICS))
    )
    return Record(
        read_row(stream, row), truth, observation, summary and belief(summary, *arrays, estimates), reasons
    )
