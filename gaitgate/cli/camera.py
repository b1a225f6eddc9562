"""Commands on video."""

from pathlib import Path

import click

from gaitgate.cli.options import EXISTING_FILE, json_option

NEW_FILE = click.Path(dir_okay=False, path_type=Path)

calibration_option = click.option(
    "--calibration", type=EXISTING_FILE, help="From `camera calibrate`; adds metres."
)


@click.group()
def camera() -> None:
    """Measure stride and cadence in video."""


@camera.command()
@click.argument("video")
@calibration_option
@click.option("--annotate", type=NEW_FILE, help="Write a PNG or JPEG of each pass's steps.")
@click.option(
    "--seconds",
    type=click.IntRange(2, 120),  # its frames are all held in memory
    default=30,
    show_default=True,
    help="How long to watch a stream.",
)
@json_option
def measure(
    video: str, calibration: Path | None, annotate: Path | None, seconds: int, as_json: bool
) -> None:
    """Give the cadence and stride of each pass of a walker.

    VIDEO is a file, or the rtsp:// or http:// address of a camera's stream.
    """
    import json

    from gaitgate.camera.annotate import draw_passes, save_picture
    from gaitgate.camera.ground import load_ground
    from gaitgate.camera.measure import measure
    from gaitgate.camera.video import Footage
    from gaitgate.errors import GaitgateError

    footage = Footage(video, seconds)
    gaits = measure(footage, load_ground(calibration) if calibration else None)
    if as_json:
        click.echo(json.dumps([gait.fields() for gait in gaits]))
    elif gaits:
        click.echo("\n".join(gait.summary() for gait in gaits))
    if annotate and gaits:
        save_picture(annotate, draw_passes(footage, gaits))
    if footage.problem:
        raise GaitgateError(f"{footage.problem}; passes found before that: {len(gaits)}")
    if not gaits:
        click.echo(f"{footage.name}: nobody walks in full view for over a second.", err=True)


@camera.command()
@click.argument("picture", type=EXISTING_FILE)
@click.argument("points", metavar="POINTS.csv", type=EXISTING_FILE)
@click.option("-o", "--out", type=NEW_FILE, default="calibration.yaml", show_default=True)
@click.option("--annotate", type=NEW_FILE, help="Write a PNG or JPEG with a metre grid.")
def calibrate(picture: Path, points: Path, out: Path, annotate: Path | None) -> None:
    """Fit the ground plane to four or more known points.

    PICTURE is a still or a video from the camera. POINTS.csv has the columns pixel_x, pixel_y
    (from the top left) and ground_x, ground_y (metres, at right angles).
    """
    import yaml

    from gaitgate.camera.annotate import draw_ground, save_picture
    from gaitgate.camera.ground import Calibration, Ground
    from gaitgate.camera.tables import read_points
    from gaitgate.camera.video import Footage

    frame = next(iter(Footage(str(picture))))
    width, height = frame.filmed
    calibration = Calibration(width=width, height=height, points=read_points(points))
    ground = Ground(calibration)
    if annotate:
        save_picture(annotate, draw_ground(frame, ground))
    out.write_text(yaml.safe_dump(calibration.model_dump(), sort_keys=False))
    if ground.error_m is None:
        click.echo(f"Wrote {out}. Four points always fit: add a fifth to check them.")
    else:
        click.echo(f"Wrote {out}. The points agree to {100 * ground.error_m:.1f} cm.")


@camera.command()
@click.argument("labels", metavar="LABELS.csv", type=EXISTING_FILE)
@calibration_option
@click.option("--enrol-on", metavar="SCENARIO", multiple=True, help="[default: all]")
@click.option("--try-on", metavar="SCENARIO", multiple=True, help="[default: those enrolled on]")
@click.option(
    "--reports",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for one HTML report, with ROC and CMC, for each row.",
)
@json_option
def evaluate(
    labels: Path,
    calibration: Path | None,
    enrol_on: tuple[str, ...],
    try_on: tuple[str, ...],
    reports: Path | None,
    as_json: bool,
) -> None:
    """Measure how well passes tell people apart, leaving one pass out at a time.

    LABELS.csv has the columns file (relative to it), person and, optionally, scenario.
    """
    import json
    from importlib.util import find_spec

    from gaitgate.camera.ground import load_ground
    from gaitgate.camera.study import Study
    from gaitgate.camera.tables import read_labels
    from gaitgate.errors import GaitgateError

    if reports and not find_spec("matplotlib"):
        raise GaitgateError("Reports need matplotlib: in the clone, pip install '.[report]'.")
    study = Study(read_labels(labels), load_ground(calibration) if calibration else None)
    rows = study.compare(enrol_on, try_on or enrol_on)
    for note in study.left_out:
        click.echo(f"Left out: {note}", err=True)
    if reports:
        from gaitgate.evaluation.report import write_report

        reports.mkdir(parents=True, exist_ok=True)
        for row in rows:
            title = f"Camera: {row['features']}, {row['model']} model"
            write_report(reports / f"{row['features']}-{row['model']}.html", title, row)
    if as_json:
        click.echo(json.dumps(rows))
        return
    click.echo(f"{rows[0]['people']} people, {rows[0]['owner_trials']} passes tried")
    click.echo(f"{'features':19}{'model':12}{'EER':>6}{'rank-1':>8}")
    for row in rows:
        click.echo(f"{row['features']:19}{row['model']:12}{row['eer']:6.1%}{row['cmc'][0]:8.1%}")


COMMANDS = [camera]
