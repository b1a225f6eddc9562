import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

CONFIG = Path(__file__).parents[2] / "config"
RULES = yaml.safe_load((CONFIG / "prometheus" / "rules.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((CONFIG / "grafana" / "gaitgate.json").read_text())["panels"]
QUERIES = [part["expr"] for part in RULES + [t for panel in PANELS for t in panel["targets"]]]


def promtool(*words, given=None):
    assert shutil.which("promtool"), "these tests need promtool, from Debian's prometheus package"
    done = subprocess.run(["promtool", *words], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
async def metrics(premises):
    async with (await premises.client()).http.get(f"{premises.url}/metrics") as answer:
        return await answer.text()


def test_every_rule_passes_a_test():
    tests = CONFIG / "prometheus" / "rules.test.yml"
    promtool("check", "config", CONFIG / "prometheus" / "prometheus.yml")
    promtool("test", "rules", tests)
    cases = [
        c for test in yaml.safe_load(tests.read_text())["tests"] for c in test["alert_rule_test"]
    ]
    assert {c["alertname"] for c in cases if "exp_alerts" in c} == {rule["alert"] for rule in RULES}


def test_the_metrics_are_well_formed(metrics):
    promtool("check", "metrics", given=metrics)


def test_every_query_parses(tmp_path):
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (tmp_path / "all.yml").write_text(yaml.safe_dump({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "all.yml")


def test_queries_use_only_metrics_and_label_values_that_exist(metrics):
    families = list(text_string_to_metric_families(metrics))
    samples = [sample for family in families for sample in family.samples]
    names = {thing.name for thing in families + samples}
    used = re.findall(r'((?:gaitgate|process)_\w+)(?:\{(\w+)[=!~]+"(.*?)")?', " ".join(QUERIES))
    assert len(used) > 20
    for name, label, values in used:
        assert name in names
        if label not in ("", "job"):
            assert set(values.split("|")) <= {s.labels[label] for s in samples if s.name == name}
