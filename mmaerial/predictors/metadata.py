"""What an exported file says about itself: one JSON entry, under the key ``mmaerial``."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mmaerial.scenes.tile_detector import ModelSpec
from mmaerial.utils.errors import InputError, blame

KEY = "mmaerial"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Metadata:
    spec: ModelSpec
    stride: int  # of the output map
    size_divisor: int  # of the input's sides

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str | None, path: Path) -> "Metadata":
        if text is None:
            raise InputError(f"{path}: was not made by `mmaerial export`")
        with blame(path, "has damaged metadata", ValueError, KeyError, TypeError):
            fields = json.loads(text)
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path}: has format version {version}; upgrade mmaerial to read it")
            spec = ModelSpec(**{**fields["spec"], "classes": tuple(fields["spec"]["classes"])})
            return cls(spec, fields["stride"], fields["size_divisor"])
