"""What a scene dataset knows of an item, attached to its data sample whichever step packs it."""

from collections.abc import Callable

import numpy as np


class NotingStep:
    """Runs a pipeline's last step, and adds the item's ``notes`` to the metainfo of what that packed."""

    def __init__(self, step: Callable) -> None:
        self.step = step

    def __call__(self, results: dict) -> dict | None:
        notes = dict(results.get("notes", {}))
        if "crop_zooms" in notes and (moved := results.get("homography_matrix")) is not None:
            notes |= _after_moving(notes, moved)
        prescaled = notes.pop("prescaled", None)

        packed = self.step(results)
        samples = (packed or {}).get("data_samples", [])
        for sample in samples if isinstance(samples, list) else [samples]:  # `TestTimeAug` packs several
            if prescaled is not None:
                sample.set_metainfo({"scale_factor": tuple((prescaled * sample.get("scale_factor", 1)).tolist())})
            for name, value in notes.items():
                sample.set_field(value, name, field_type="metainfo")
        return packed


def _after_moving(notes: dict, homography: np.ndarray) -> dict:
    """Stock flips, turns, crops and resizes record how they moved the pixels."""
    (zoom,), (source,) = notes["crop_zooms"], notes["crop_sources"]
    return {
        "crop_zooms": [zoom * float(abs(np.linalg.det(homography[:2, :2]))) ** 0.5],
        "crop_sources": [source and (source[0], source[1] @ np.linalg.inv(homography))],
    }
