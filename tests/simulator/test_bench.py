import json

from click.testing import CliRunner

from gaitgate.cli.main import main


def test_the_benchmark_gives_every_figure():
    small = ["--enrolled=60", "--walking=60", "--seconds=3"]
    result = CliRunner().invoke(main, ["bench", "--json", *small])
    assert result.exit_code == 0, result.output
    figures = json.loads(result.stdout)
    for name in ("", "baseline_", "intake_limit_"):
        assert figures[f"{name}phones_per_core"] > 0
    assert min(figures["unlock_p99_ms"], figures["rss_mb"], figures["unlocks"]) > 0
