"""Reading a pickle's data without importing or calling anything that it names."""

import io
import math
import pickle
from typing import Any

import numpy as np

_TORCH_TYPES = {"Float": "<f4", "Double": "<f8", "Half": "<f2", "Long": "<i8", "Int": "<i4", "Bool": "?", "Byte": "u1"}
_TORCH_HEADERS = 3  # a magic number, a version, and facts about the machine


class Record:
    """What a pickle would have built: the name of its maker, the arguments, and the state."""

    maker = ""
    arguments: tuple = ()
    state: Any = None

    def __new__(cls, *arguments: Any) -> "Record":
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None: ...

    def extend(self, values: Any) -> None: ...


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[Record]:
        return type("Record", (Record,), {"maker": name})

    def persistent_load(self, key: Any) -> Any:
        return key


def load_inert(file: io.BufferedIOBase) -> Any:
    """Plain containers, text and numbers, with a :class:`Record` for everything else."""
    return _Reader(file).load()


def as_array(record: Record) -> np.ndarray:
    """A numpy array or scalar, a torch tensor, or a box type that wraps one."""
    if record.maker == "_rebuild_tensor_v2":
        storage, offset, shape, strides = record.arguments[:4]
        values = _torch_storage(_as_bytes(storage.arguments[0]))
        if math.prod(shape) > len(values):
            raise ValueError("a tensor is larger than its storage")
        if not math.prod(shape):
            return np.zeros(shape, values.dtype)
        size = values.itemsize
        return np.ndarray(shape, values.dtype, values, offset * size, [stride * size for stride in strides])
    if record.maker == "_reconstruct":
        _, shape, kind, is_fortran, content = record.state
        return np.frombuffer(_as_bytes(content), kind.arguments[0]).reshape(shape, order="F" if is_fortran else "C")
    if record.maker == "scalar":
        kind, content = record.arguments
        return np.frombuffer(_as_bytes(content), kind.arguments[0]).reshape(())
    return as_array(record.state["tensor"])


def _as_bytes(value: Record | bytes) -> bytes:
    """Protocol 2 stores them as text."""
    return value if isinstance(value, bytes) else "".join(value.arguments[:1]).encode("latin-1")


def _torch_storage(content: bytes) -> np.ndarray:
    """Its header's pickles, one that names the type, one of keys, then a count and the values."""
    file = io.BytesIO(content)
    *_, (_, kind, *_), _ = (load_inert(file) for _ in range(_TORCH_HEADERS + 2))
    count = int.from_bytes(file.read(8), "little")
    if kind.maker == "BFloat16Storage":
        return (np.frombuffer(content, "<u2", count, file.tell()).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(content, _TORCH_TYPES[kind.maker.removesuffix("Storage")], count, file.tell())
