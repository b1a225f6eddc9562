import re
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from gaitgate.edges.config import Config, load_config
from gaitgate.errors import GaitgateError

EXAMPLE = Path(__file__).parents[2] / "config" / "gaitgate.yaml"
TEXT = EXAMPLE.read_text()


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for key, field in annotation.model_fields.items():
            yield key
            if key not in ("lock", "receivers"):  # each has a page of its own
                yield from keys_of(field.annotation)
    for part in get_args(annotation):
        yield from keys_of(part)


def test_the_example_shows_every_key_and_loads_with_all_of_them_in_use(tmp_path):
    in_use = re.sub(r"(?m)^( *)# ( *[a-z_]+:(?: |$))", r"\1\2", TEXT)
    assert set(keys_of(Config)) - set(re.findall(r"(?m)^[^#]*?\b(\w+):", in_use)) <= {
        "username",
        "password_file",
    }
    (tmp_path / "all.yaml").write_text(in_use)
    assert load_config(tmp_path / "all.yaml").gates.keys() == load_config(EXAMPLE).gates.keys()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("enter_dbm", "enter_db", "approach.enter_db: unknown key; did you mean 'enter_dbm'"),
        ("leave_dbm: -74", "leave_dbm: -50", "approach: leave_dbm must be below enter_dbm"),
        ("outside: porch", "outside: drive", "gates.front.outside: no receiver is called 'drive'"),
        ("  path: state/gaitgate.db", "", "store.path: this key is required"),
        ("  front:", "\tfront:", "replace the file's tabs and no-break spaces"),
        ("open_s: 5", "open_s: .nan", "door.open_s"),
        ("scorer: embedding", "scorer: cadence", "recognition.scorer: use embedding"),
        ("  front:", "  Front/#:", "a name is up to 40 lower-case"),
        ("\nalerts:", "\nstore: {}\nalerts:", "the key 'store' appears twice"),
        ("\nalerts:", "\nx: " + "[" * 100_000, "nested over 20 deep"),
        ("\nalerts:", "\nx: &x [*x]\nalerts:", "over 200,000 values"),
        ("\nalerts:", "\n#" + "x" * 1_000_000, "over the limit of 1,000,000 bytes"),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_names_the_file_the_key_and_the_fix(tmp_path, old, new, complaint):
    path = tmp_path / "broken.yaml"
    path.write_text(TEXT.replace(old, new))
    with pytest.raises(GaitgateError, match=rf"broken\.yaml.*{re.escape(complaint)}"):
        load_config(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (tmp_path / "plain.yaml").write_text(TEXT)
    (tmp_path / "windows.yaml").write_text(TEXT, encoding, newline="\r\n")
    assert load_config(tmp_path / "windows.yaml") == load_config(tmp_path / "plain.yaml")
