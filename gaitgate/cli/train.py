"""`gaitgate train`."""

from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
# Each scorer's embedding size and loss, unless others are asked for.
DEFAULTS = {
    "embedding": (1024, "none"),
    "transformer": (64, "cosface"),
    "lstm": (64, "cosface"),
    "fft": (0, "none"),
    "cadence": (0, "none"),
}


@click.command(context_settings={"show_default": True})
@click.argument("folders", nargs=-1, required=True, type=FOLDER)
@click.option(
    "--minor",
    multiple=True,
    type=FOLDER,
    help="More people to train on, who count a quarter: those not recorded by a phone in a"
    " trouser pocket. May be repeated.",
)
@click.option(
    "--stairs",
    multiple=True,
    type=FOLDER,
    help="People who only walk up and down stairs. Name it like a training folder if it holds the"
    " same people. May be repeated.",
)
@click.option(
    "--calibrate",
    multiple=True,
    required=True,
    type=FOLDER,
    help="Other people, in two sessions or more, who set the thresholds. May be repeated.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .onnx file to write.",
)
@click.option(
    "--keep",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A model whose weights to keep, so that its templates stay valid."
    " Only its thresholds, any guards that it lacks, and any --stairs are fitted.",
)
@click.option("--leave-out", multiple=True, metavar="FOLDER/PERSON", help="May be repeated.")
@click.option("--scorer", type=click.Choice(list(DEFAULTS)), default="embedding")
@click.option(
    "--size",
    type=click.IntRange(8, 1024),
    help="Of the embedding.  [default: 1024; transformer and lstm: 64]",
)
@click.option(
    "--loss",
    type=click.Choice(["none", "cosface", "triplet"]),
    help="[default: none, which fits in closed form; transformer and lstm: cosface]",
)
@click.option(
    "--filter",
    type=click.Choice(["none", "butterworth", "kalman", "fft"]),
    default="none",
    help="A low-pass, which the model then always applies.",
)
@click.option("--cutoff-hz", type=click.FloatRange(1, 24), default=5.0, help="Of that filter.")
@click.option("--epochs", type=click.IntRange(1), default=20)
@click.option("--steps", type=click.IntRange(1), default=100, help="Batches in an epoch.")
@click.option(
    "--patience", type=click.IntRange(1), default=5, help="Epochs without a gain before stopping."
)
@click.option(
    "--folds",
    type=click.IntRange(0),
    default=5,
    help="Validate on this many splits by person, then fit on everyone."
    " 1 keeps the model of one split; 0 validates nothing.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
def train(
    folders: tuple[Path, ...],
    minor: tuple[Path, ...],
    stairs: tuple[Path, ...],
    calibrate: tuple[Path, ...],
    out: Path,
    keep: Path | None,
    leave_out: tuple[str, ...],
    size: int | None,
    loss: str | None,
    **options: Any,
) -> None:
    """Train a model on your own recordings.

    Each of FOLDERS holds PERSON/SESSION/FILE, PERSON/FILE, or files named PERSON__SESSION__N.
    """
    from importlib.util import find_spec

    from gaitgate.errors import GaitgateError
    from gaitgate.training.recipe import Recipe

    source = click.get_current_context().get_parameter_source
    for name in ["size", "loss", *options] if keep else ():
        if source(name) is ParameterSource.COMMANDLINE:
            raise GaitgateError(
                f"--keep fits no weights, so it takes no --{name.replace('_', '-')}."
            )
    scorer = options["scorer"]
    usual_size, usual_loss = DEFAULTS[scorer]
    if not usual_size and (size or loss not in (None, "none")):
        raise GaitgateError(f"The {scorer} scorer has no network, so it takes no size or loss.")
    if out.suffix != ".onnx" or not out.parent.is_dir():
        raise GaitgateError("--out must end in .onnx, in a folder that exists.")
    if not all(map(find_spec, ("torch", "onnx"))):
        raise GaitgateError("Training needs an extra: pip install '.[train]'.")
    from gaitgate.training import run

    sources = run.Sources(folders, minor, calibrate, leave_out, stairs)
    report = partial(click.echo, err=True)
    if keep:
        run.keep(sources, keep, out, report)
    else:
        recipe = Recipe(size=size or usual_size, loss=loss or usual_loss, **options)
        run.train(sources, recipe, out, report)


COMMANDS = [train]
