"""Everything that `mmaerial init` decides."""

from collections.abc import Iterator
from dataclasses import dataclass

from mmaerial.workflows.init.ground_size import GroundSize, ground_size
from mmaerial.workflows.init.schedule import Schedule
from mmaerial.workflows.init.sizing import Sizing
from mmaerial.workflows.init.splits import Survey


@dataclass(frozen=True)
class Plan:
    survey: Survey
    model: str
    bands: tuple[int, ...] | None
    sizing: Sizing
    ground_size: GroundSize | None
    schedule: Schedule | None  # for the models that start from bundled weights

    @classmethod
    def of(cls, survey: Survey, model: str, bands: tuple[int, ...] | None, gsd: float | None) -> "Plan":
        sizing = Sizing.of(survey.train, stride=16 if model == "hfm-rcnn" else 8)
        schedule = Schedule.of(survey.train, model, bands) if model.startswith("kestrel") else None
        return cls(survey, model, bands, sizing, ground_size(survey.train, gsd), schedule)

    def lines(self) -> Iterator[str]:
        yield from self.survey.lines()
        sizing, name = self.sizing, self.survey.train.classes[0]
        scale = f"each scene's {name} to {sizing.object_length} px" if sizing.object_length else sizing.scale
        yield f"Scale: {scale}; crops of {sizing.crop} px; tiles overlap by {sizing.overlap} px"
        if self.ground_size:
            yield f"On the ground: a {name} is {self.ground_size.object_metres:g} m long, {self.ground_size.origin}"
        else:
            yield "On the ground: unknown. For `detect --gsd` to work, run `init` with these images' --gsd"
