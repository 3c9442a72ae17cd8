"""Reading users' YAML into validated models, and writing outputs without harming what exists."""

import errno
import itertools
import logging
import os
import reprlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from beliefscope.errors import InputError, suggest

MAX_YAML_BYTES, MAX_YAML_VALUES = 2_000_000, 500_000

ModelT = TypeVar("ModelT", bound=BaseModel)


class Shared:
    """It never changes, or not so that anyone could tell, so a snapshot need not copy it."""

    def __deepcopy__(self, memo: Any = None) -> Any:
        return self


class Data(Shared, BaseModel):
    """Immutable plain data that a recording can hold as JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Section(Data):
    """A mapping that users write. A key that it does not define is an error with a suggestion."""

    # Where the reference format accepts any key, one that resembles none of ours only gets a warning.
    tolerant: ClassVar[bool] = False
    ignored: ClassVar[tuple[str, ...]] = ()  # keys of the reference format that even it does not read

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if data is None:  # a heading with nothing under it
            return {}
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields and key not in cls.ignored:
                fields = cls.model_fields.items()
                homes = [
                    name for name, field in fields if key in getattr(field.annotation, "model_fields", ())
                ]
                hint = f"Did you mean '{homes[0]}.{key}'?" if homes else suggest(key, cls.model_fields)
                if hint.endswith("?") or not cls.tolerant:
                    raise ValueError(f"unknown key {key!r}. {hint}")
                logging.getLogger("beliefscope").warning(f"The key {key!r} is unknown, and has no effect.")
        return data


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """A few aliases can stand for billions of values, or for themselves."""
        nodes = [node]
        for each in nodes:
            if isinstance(each, yaml.CollectionNode):
                nodes += itertools.chain(*each.value) if isinstance(each, yaml.MappingNode) else each.value
            if len(nodes) > MAX_YAML_VALUES:
                raise ValueError(f"it stands for over {MAX_YAML_VALUES:,} values")
        return super().construct_document(node)


class _StrictLoader(_Loader):
    """Refuses a repeated key, where YAML would silently drop all but its last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value!r} is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, *, repeats: bool = False) -> dict[str, Any]:
    """The mapping in a YAML file. With `repeats`, a repeated key takes its last value."""
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise InputError(f"{path}: is over {MAX_YAML_BYTES:,} bytes, too large for a scenario or a map.")
        data = yaml.load(path.read_bytes(), _Loader if repeats else _StrictLoader)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: is not YAML text. If it should be, save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:  # an impossible date; nesting without end
        raise InputError(f"{path}: not valid YAML: {error}.") from None
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'.")
    return data


def validate(model: type[ModelT], data: Any, where: object) -> ModelT:
    """`data` as a `model`, or an error that names `where`, the key and what it should hold."""
    try:
        return model.model_validate(data)
    except ValidationError as errors:
        error = errors.errors()[0]
        if error["type"] == "value_error":
            problem = str(error["ctx"]["error"])
        elif error["type"] == "missing":
            problem = "is missing."
        else:
            wanted = "should hold 'key: value' lines" if error["type"] == "model_type" else error["msg"]
            problem = f"{wanted.removeprefix('Input ')}, not {reprlib.repr(error['input'])}."
        key = ".".join(map(str, error["loc"]))
        raise InputError(": ".join(filter(None, (str(where), key, problem)))) from None


def check_folder(folder: Path, force: bool) -> None:
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Name a folder.")
    if folder.exists() and any(folder.iterdir()) and not force:
        raise InputError(f"{folder}: already exists. Name a new or empty folder, or pass --force.")


def check_output(path: Path, force: bool) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file to write.")
    if path.exists() and not force:
        raise InputError(f"{path}: already exists. Use another name, or --force (force=True) to replace it.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: the folder {path.parent} is not writable.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A write that finds no room does not say to which file. This does."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextmanager
def finished(path: Path, force: bool) -> Iterator[Path]:
    """A scratch name to write to. It takes the name `path` only if the block ends without an error."""
    check_output(path, force)
    scratch = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
    try:
        with writing(path):
            yield scratch
        check_output(path, force)  # the name may have been taken meanwhile
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
