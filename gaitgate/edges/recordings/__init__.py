"""The one reader of recorded motion, whichever app wrote it. See docs/recordings.md."""

from gaitgate.edges.recordings.recording import Recording, Unusable, read_recording, read_walk

__all__ = ["Recording", "Unusable", "read_recording", "read_walk"]
