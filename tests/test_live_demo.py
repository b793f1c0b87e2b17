import json

import decert
from decert.workflows import demo
from tests.tiny_models import save_classifier


def test_the_live_demo_samples_audits_trains_and_says_who_made_each_label(cli, tiny_model, tmp_path, monkeypatch):
    nli = f"nli/{save_classifier(tmp_path / 'nli')}"
    tiny = {"judges.0.model": f"local/{tiny_model}", "verifier.model": nli, "matcher.model": nli}
    monkeypatch.setattr(demo, "_LIVE_SETTINGS", {**demo._LIVE_SETTINGS, **tiny, "train.base": tiny_model})
    monkeypatch.setattr(demo, "_LIVE_POOLS", 2)
    result = cli("demo", "--live", "--json")
    summary = json.loads(result.stdout)
    assert summary["run"]["counts"]["labels"]["support"] == {"supplied": 10, nli: 4}
    assert decert.JudgeSummary(**summary["judge"]).sft.rows
    assert f"supplied for 10, computed by {nli} for 4 judgments" in result.stderr
    assert "decert-demo/judge" in result.stderr
