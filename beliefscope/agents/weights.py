"""Policies in files. Nothing that is read from one is ever run."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.agents.decision import Decision, Option, Reasons
from beliefscope.errors import InputError, SetupError
from beliefscope.files import Shared

SUFFIXES = ".npy", ".npz", ".pt", ".pth"
FORMAT = 1
MAX_BYTES = 8e9
NO_TORCH = "needs PyTorch. In a clone of beliefscope: pip install '.[torch]'"
# The names of the layers in DuckieMDP's SAC and TD3 actors.
ACTORS = ("backbone.0", "backbone.2", "mean"), ("net.0", "net.2", "net.4")


@dataclass(frozen=True, eq=False)
class Weights:
    name: str
    kind: str  # "table", "grid tables" or "network"
    arrays: dict[str, np.ndarray]

    def save(self, path: Path) -> None:
        """A table is a plain .npy, as DuckieMDP's are."""
        if self.kind == "table":
            stream = io.BytesIO()  # np.save's own writes do not say why they fail
            np.save(stream, self.arrays["values"])
            path.write_bytes(stream.getbuffer())
        else:
            members: Any = {"format": FORMAT, "kind": self.kind, **self.arrays}
            with path.open("wb") as file:
                np.savez(file, **members)


def is_weights(name: object) -> bool:
    return isinstance(name, str | Path) and Path(name).suffix.lower() in SUFFIXES


def read_weights(path: Path) -> Weights:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.suffix.lower() in (".pt", ".pth"):
        return Weights(path.name, "network", _actor(path))
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return Weights(path.name, "table", {"values": loaded})
        with loaded:
            if sum(member.file_size for member in loaded.zip.infolist()) > MAX_BYTES:
                raise ValueError
            arrays = dict(loaded)
        version, kind = int(arrays.pop("format")), str(arrays.pop("kind"))
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{path}: is not a plain NumPy table, nor a file from `beliefscope train`."
        ) from None
    if version > FORMAT:
        raise InputError(f"{path}: has format {version}. Upgrade beliefscope to use it.")
    return Weights(path.name, kind, arrays)


def _actor(path: Path) -> dict[str, np.ndarray]:
    try:
        import torch
    except ImportError:
        raise SetupError(f"Reading {path} {NO_TORCH}") from None
    # Checkpoints also hold NumPy arrays, under the module names of NumPy 1 or 2.
    makers: list[Any] = [np.zeros(0).__reduce__()[0], np.float64(0).__reduce__()[0]]
    plain: list[Any] = [
        np.ndarray,
        np.dtype,
        *(getattr(np.dtypes, name) for name in np.dtypes.__all__ if name != "ObjectDType"),
    ]
    plain += [
        (each, f"numpy.{core}.multiarray.{each.__name__}") for each in makers for core in ("core", "_core")
    ]
    try:
        with torch.serialization.safe_globals(plain):
            actor = {
                name: value.numpy()
                for name, value in torch.load(path, "cpu", weights_only=True)["actor"].items()
            }
        layers = next(names for names in ACTORS if f"{names[0]}.weight" in actor)
        arrays = {
            f"{part}{n}": actor[f"{layer}.{part}"]
            for n, layer in enumerate(layers)
            for part in ("weight", "bias")
        }
        return arrays | {"scale": actor["action_scale"], "shift": actor["action_bias"]}
    except Exception as error:  # the loader raises many kinds
        raise InputError(f"{path}: is not a DuckieMDP SAC or TD3 checkpoint of plain weights.") from error


class Network(Shared):
    """Layers with ReLU between them. With a `scale`, its output is a continuous action; else a score for
    each."""

    def __init__(self, weights: Weights, inputs: int, actions: tuple[str, ...], continuous: bool) -> None:
        arrays, self._actions = weights.arrays, actions
        self._scale = arrays.get("scale")
        self._shift = arrays.get("shift")
        self._valued = bool(arrays.get("valued"))
        try:
            self._layers = [
                (arrays[f"weight{n}"], arrays[f"bias{n}"])
                for n in range(sum(k.startswith("weight") for k in arrays))
            ]
            if (taken := self._layers[0][0].shape[1]) != inputs:
                raise InputError(
                    f"{weights.name}: takes {taken} numbers, but this scenario's observation has {inputs}."
                )
            output = self._output(np.zeros(inputs, np.float32))
        except (KeyError, IndexError, TypeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{weights.name}: its layers do not fit together.") from None
        if output.shape != ((len(actions),) if self._scale is None else (2 * continuous,)):
            raise InputError(f"{weights.name}: its actions are not this scenario's.")

    def _output(self, x: np.ndarray) -> np.ndarray:
        for n, (weight, bias) in enumerate(self._layers):
            # Added up in double precision, so that no processor or thread count rounds differently.
            x = (np.einsum("ij,j", weight, np.maximum(x, 0) if n else x, dtype=float) + bias).astype(
                np.float32
            )
        return x if self._scale is None else (np.tanh(x) * self._scale + self._shift).ravel()

    def __call__(self, percept: Any) -> Any:
        output = self._output(percept.features)
        if self._scale is not None:
            return output
        best = int(output.argmax())
        return Decision(
            best,
            Reasons(options=options(self._actions, output, best))
            if self._valued and percept.explain
            else None,
        )


def options(names: Any, values: Any, best: int) -> tuple[Option, ...]:
    return tuple(
        Option(name=name, value=value, chosen=k == best)
        for k, (name, value) in enumerate(zip(names, values, strict=True))
    )
