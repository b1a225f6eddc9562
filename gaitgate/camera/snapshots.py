"""The only place where the daemon stores a picture, and only for an admin who asks."""

from datetime import UTC, datetime
from pathlib import Path

from gaitgate.camera.annotate import save_picture
from gaitgate.camera.video import Frame

MOST_KEPT = 200  # for each gate


def save_snapshot(folder: Path, gate: str, kind: str, frame: Frame) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{gate}.{datetime.now(UTC):%Y%m%dT%H%M%SZ}.{kind}.jpg"
    path.touch(mode=0o600)
    save_picture(path, frame.grey)
    for old in sorted(folder.glob(f"{gate}.????????T??????Z.*.jpg"))[:-MOST_KEPT]:
        old.unlink()
