"""Commands on recorded files."""

from pathlib import Path

import click

from gaitgate.cli.options import EXISTING_FILE, json_option

scorer_option = click.option(
    "--scorer",
    metavar="NAME",
    default="embedding",
    show_default=True,
    help="embedding, views, moments, harmonics or peak-pdf; for comparison, transformer, lstm, fft"
    " or cadence.",
)


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@json_option
def inspect(file: Path, as_json: bool) -> None:
    """Describe a recording, and say whether it can serve."""
    import json
    from dataclasses import asdict

    from gaitgate.edges.recordings import read_recording
    from gaitgate.edges.recordings.summary import summarise

    found = summarise(read_recording(file))
    if as_json:
        click.echo(json.dumps(asdict(found)))
        return
    lines = {
        "samples": f"{found.samples:,} at {found.rate_hz:g} Hz",
        "length": f"{found.seconds:.1f} s" + f", in {found.parts} parts" * (found.parts > 1),
        "acceleration": f"median {found.median_acc} m/s²" if found.gravity else "without gravity",
        "gyroscope": "yes" if found.gyroscope else "no",
        "cadence": f"{found.cadence:g} steps a minute" if found.cadence else "not walking",
        "usable": f"no: {found.problem}" if found.problem else "yes",
    }
    click.echo("\n".join(f"{name:13} {value}" for name, value in lines.items()))


@click.command()
@click.argument("trials", metavar="TRIALS.csv", type=EXISTING_FILE)
@scorer_option
def score(trials: Path, scorer: str) -> None:
    """Judge pairs of recordings as the gate would.

    TRIALS.csv has the columns enrol (recordings, joined by |) and probe, with paths relative to
    it. Its rows are printed with score, verdict and reason added.
    """
    import io

    from gaitgate.evaluation.scoring import judge_files
    from gaitgate.evaluation.trials_file import read_trials
    from gaitgate.recognition.scorers import load_scorer

    table, text = read_trials(trials), io.StringIO()
    table.write(judge_files(load_scorer(scorer), table.trials), text)
    click.echo(text.getvalue(), nl=False)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@scorer_option
@click.option(
    "--seconds",
    type=click.IntRange(5, 600),
    default=10,
    show_default=True,
    help="The length of each probe.",
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML file to write, with its JSON beside it.  [default: gaitgate-report.html,"
    " or none with --json]",
)
@json_option
def evaluate(folder: Path, scorer: str, seconds: int, report: Path | None, as_json: bool) -> None:
    """Measure error rates on your own recordings.

    FOLDER holds PERSON/SESSION/FILE, PERSON/FILE (one session each), or files named
    PERSON__SESSION__N. Everyone enrols on their first session and is tried with the later ones.
    """
    import json
    from importlib.util import find_spec

    from gaitgate.errors import GaitgateError
    from gaitgate.evaluation.metrics import measure
    from gaitgate.evaluation.study import run_study
    from gaitgate.recognition.scorers import load_scorer

    report = report or (None if as_json else Path("gaitgate-report.html"))
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise GaitgateError("The report's name must end in .html.")
    if report and not all(map(find_spec, ("jinja2", "matplotlib"))):
        raise GaitgateError("The report needs an extra: pip install '.[report]', or use --json.")
    if report:
        from gaitgate.evaluation.report import check_place, percent, write_report

        check_place(report)
    study = run_study(folder, load_scorer(scorer), seconds)
    for note in study.left_out:
        click.echo(f"Left out: {note}", err=True)
    for note in study.warnings:
        click.echo(f"Warning: {note}", err=True)
    if study.passed_over:
        click.echo(f"Passed over {study.passed_over:,} probes that hold no walking.", err=True)
    figures = measure(study.trials) | study.figures()
    if report:
        write_report(report, f"Gait verification: {folder.resolve().name}", figures)
    if as_json:
        click.echo(json.dumps(figures))
        return
    low, high = map(percent, figures["eer_interval"])
    eer, owners, thieves, ever = (
        percent(figures[key]) for key in ("eer", "owner_in", "thief_in", "thief_ever_in")
    )
    click.echo(
        f"{figures['people']} people: EER {eer} (95% interval {low} to {high}), owners in {owners},"
        f" thieves in {thieves} at a probe's last second and {ever} at any second."
        f"\nWrote {report}, and the same figures as JSON beside it."
    )


COMMANDS = [inspect, score, evaluate]
