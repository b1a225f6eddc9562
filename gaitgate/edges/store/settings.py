"""Where the database lives."""

from typing import Annotated

from pydantic import Field

from gaitgate.core.settings import Settings
from gaitgate.edges.files import FilePath


class StoreSettings(Settings):
    path: FilePath
    key_file: FilePath  # encrypts templates and keys, and seals the audit log
    audit_days: Annotated[int, Field(ge=1, le=3650)] = 90
