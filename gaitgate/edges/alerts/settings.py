"""The `alerts` section of the configuration."""

from gaitgate.core.settings import Seconds, Settings
from gaitgate.edges.files import FilePath


class AlertSettings(Settings):
    urls_file: FilePath | None = None  # Apprise URLs, one a line; they hold passwords
    repeat_after_s: Seconds = 300  # the same alert is not notified again sooner
    home_assistant: bool = False
