"""What an exported file says about itself: one JSON entry, under the key ``mmaerial``."""

import base64
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mmaerial.scenes.tile_detector import ModelSpec
from mmaerial.utils.errors import InputError, blame

KEY = "mmaerial"
FORMAT_VERSION = 3


@dataclass(frozen=True)
class Metadata:
    spec: ModelSpec
    stride: int  # of the output map
    size_divisor: int  # of the input's sides
    scout_graph: bytes | None = None  # an ONNX file of its own
    scout_threshold: float | None = None  # the presence logit from which a cell is searched; None to search all

    def to_json(self) -> str:
        graph = self.scout_graph and base64.b64encode(self.scout_graph).decode()
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self), "scout_graph": graph})

    @classmethod
    def from_json(cls, text: str | None, path: Path) -> "Metadata":
        if text is None:
            raise InputError(f"{path}: was not made by `mmaerial export`")
        with blame(path, "has damaged metadata", ValueError, KeyError, TypeError):
            fields = json.loads(text)
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path}: has format version {version}; upgrade mmaerial to read it")
            spec = fields["spec"]
            spec.update({key: tuple(value) for key, value in spec.items() if isinstance(value, list)})
            graph = base64.b64decode(fields.get("scout_graph") or "") or None
            return cls(
                ModelSpec(**spec), fields["stride"], fields["size_divisor"], graph, fields.get("scout_threshold")
            )
