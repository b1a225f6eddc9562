"""Changes a few settings in the configuration file, and keeps its comments."""

import io
import json
import os
import stat
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from gaitgate.edges.config import load_config
from gaitgate.edges.files import write_private
from gaitgate.errors import GaitgateError


def write_settings(path: Path, where: Sequence[str], values: Mapping[str, object]) -> None:
    """Replace the file only with one that means the same in every other respect."""

    def the_rest(file: Path) -> dict[str, Any]:
        settings = load_config(file).model_dump()
        reduce(getitem, where, settings).update(values)
        return settings

    path = path.resolve()
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    draft, old = path.with_name(f".{path.name}.edited"), path.stat()
    try:
        document = yaml.load(path.read_text(encoding="utf-8-sig"))
        parent = reduce(getitem, where[:-1], document)
        if where[-1] not in parent:
            # At the end of an inner section, it would follow the next key's comment.
            parent.insert(len(parent) if parent is document else 0, where[-1], {})
        parent[where[-1]].update(values)
        yaml.dump(document, text)
        write_private(draft, text.getvalue(), stat.S_IMODE(old.st_mode))
        os.chown(draft, old.st_uid, old.st_gid)
        if the_rest(draft) != the_rest(path):
            raise GaitgateError("other settings would change too, as through a YAML anchor")
        draft.replace(path)
    except (GaitgateError, OSError, UnicodeError, KeyError, YAMLError) as error:
        # A YAML error quotes the line, which may hold a secret.
        cause = "its YAML cannot be rewritten" if isinstance(error, YAMLError) else error
        wanted = " and ".join(f"`{key}: {json.dumps(value)}`" for key, value in values.items())
        raise GaitgateError(
            f"{path} is unchanged: {cause}. Set {wanted} under {'.'.join(where)} yourself"
        ) from None
    finally:
        draft.unlink(missing_ok=True)
