from typing import Annotated

from pydantic import Field

from gaitgate.core.settings import Settings


class WebSettings(Settings):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)] = 9730
