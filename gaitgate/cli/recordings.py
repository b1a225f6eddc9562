"""Commands on recorded files."""

from pathlib import Path

import click

from gaitgate.cli.options import EXISTING_FILE, json_option

scorer_option = click.option(
    "--scorer",
    metavar="NAME",
    default="embedding",
    show_default=True,
    help="embedding or peak-pdf; for comparison, transformer, lstm, fft or cadence.",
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


COMMANDS = [inspect, score]
