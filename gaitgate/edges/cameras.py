"""A gate's `camera` section of the configuration. Needs no OpenCV."""

import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from gaitgate.core.settings import WitnessRules
from gaitgate.edges.files import FilePath, read_secret
from gaitgate.errors import GaitgateError

STREAM_PATTERN = r"(?i:rtsps?|https?)://\S+$"

Share = Annotated[float, Field(ge=0, le=1)]
Zone = tuple[Share, Share, Share, Share]  # left, top, right and bottom
WHOLE_PICTURE: Zone = (0, 0, 1, 1)


class CameraSettings(WitnessRules):
    url_file: FilePath  # the stream's address, which may hold a password
    zone: Zone = WHOLE_PICTURE  # only walkers whose feet have been here count
    snapshots: FilePath | None = None  # a folder for one picture at each camera alert

    @model_validator(mode="after")
    def _zone_has_an_area(self) -> Self:
        left, top, right, bottom = self.zone
        if left >= right or top >= bottom:
            raise ValueError("zone is [left, top, right, bottom], as shares of the picture")
        return self

    def url(self) -> str:
        if not re.match(STREAM_PATTERN, url := read_secret(self.url_file)):
            raise GaitgateError(f"{self.url_file}: expected one rtsp:// or http(s):// address")
        return url
