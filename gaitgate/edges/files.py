"""Settings files: bounded YAML, checked by a pydantic model, with errors a person can act on."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import AfterValidator, BaseModel, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from gaitgate.core.settings import NAME_PATTERN, Settings
from gaitgate.errors import GaitgateError

MAX_YAML_BYTES = 1_000_000
MAX_YAML_DEPTH = 20
MAX_YAML_NODES = 200_000  # with aliases expanded


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / path


# Relative to the file that names it.
FilePath = Annotated[Path, AfterValidator(beside_the_file)]


def read_secret(path: Path) -> str:
    """A systemd credential of the same name takes the file's place."""
    if (folder := os.environ.get("CREDENTIALS_DIRECTORY")) and Path(folder, path.name).exists():
        path = Path(folder, path.name)
    try:
        secret = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise GaitgateError(f"{path}: cannot read this secret: {error.strerror}") from error
    except UnicodeDecodeError:
        raise GaitgateError(f"{path}: a secret must be UTF-8 text") from None
    if not secret:
        raise GaitgateError(f"{path}: this secret is empty")
    return secret


def write_private(path: Path, text: str, mode: int = 0o600) -> None:
    """Replace a file whole, so that no reader sees half of it or sees it unprotected."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=mode, exist_ok=False)
    draft.chmod(mode)  # whatever the umask
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


class _BoundedLoader(yaml.SafeLoader):
    """Refuses deep nesting, alias bombs and repeated keys, which YAML would silently drop."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = 0
        self._nodes = 0
        self._sizes: dict[int, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        mark = self.get_mark()
        self._depth += 1
        if self._depth > MAX_YAML_DEPTH:
            raise yaml.MarkedYAMLError(None, None, f"nested over {MAX_YAML_DEPTH} deep", mark)
        before, is_alias = self._nodes, self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        self._depth -= 1
        # An alias of a node that is still being read is a loop, and so endless.
        self._nodes += self._sizes.get(id(node), MAX_YAML_NODES) if is_alias else 1
        self._sizes[id(node)] = self._nodes - before
        if self._nodes > MAX_YAML_NODES:
            raise yaml.MarkedYAMLError(None, None, f"over {MAX_YAML_NODES:,} values", mark)
        if isinstance(node, yaml.MappingNode) and not is_alias:
            seen: set[str] = set()
            for key, _ in node.value:
                if (name := str(key.value)) in seen:
                    problem = f"the key '{name}' appears twice; keep one"
                    raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)
                seen.add(name)
        return node


def load_yaml[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    with path.open("rb") as file:
        raw = file.read(MAX_YAML_BYTES + 1)
    if len(raw) > MAX_YAML_BYTES:
        raise GaitgateError(f"{path}: over the limit of {MAX_YAML_BYTES:,} bytes")
    try:
        data = yaml.load(raw, _BoundedLoader)
    except yaml.MarkedYAMLError as error:
        # Not str(error): it quotes the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        odd = b"\t" in raw or "\N{NO-BREAK SPACE}".encode() in raw
        hint = "; replace the file's tabs and no-break spaces with plain spaces" if odd else ""
        raise GaitgateError(f"{path}{line}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise GaitgateError(f"{path}: not readable as YAML in UTF-8 or UTF-16: {error}") from None
    try:
        return model.model_validate(data or {}, context={"folder": path.resolve().parent})
    except ValidationError as error:
        problems = (f"{path}: {explain(problem)}" for problem in error.errors()[:10])
        raise GaitgateError("\n".join(problems)) from None


def explain(problem: ErrorDetails) -> str:
    """One validation problem as "key: what to do"."""
    key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    advice = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        similar = get_close_matches(str(problem["loc"][-1]).lower(), _keys(Settings), n=1)
        advice = "unknown key; remove it"
        if similar == [problem["loc"][-1]]:
            advice = "this key does not belong here; check its indentation, or remove it"
        elif similar:
            advice = f"unknown key; did you mean '{similar[0]}'?"
    elif problem["type"] == "missing":
        advice = "this key is required; add it"
    elif problem["type"] == "string_type" and isinstance(problem["input"], int | float):
        advice = "put this in quotes: YAML reads it as a number, or as yes or no"
    elif problem["type"] == "model_type":
        advice = "expected lines of `key: value` here"
    elif problem.get("ctx", {}).get("pattern") == NAME_PATTERN:
        advice = "a name is up to 40 lower-case letters, digits, - and _"
    return f"{key}: {advice}" if key else advice


def _keys(model: type[BaseModel]) -> set[str]:
    return set(model.model_fields).union(*map(_keys, model.__subclasses__()))
