import json

import decert
from decert.workflows import demo
from tests.tiny_models import save_classifier


def test_the_live_demo_samples_audits_trains_and_says_who_made_each_label(cli, tiny_model, tmp_path, monkeypatch):
    nli = f"nli/{save_classifier(tmp_path / 'nli')}"
    tiny = {"judges.0.model": f"local/{tiny_model}", "verifier.model": nli, "matcher.model": nli}
    monkeypatch.setattr(
        demo, "_LIVE_SETTINGS", {**demo._LIVE_SETTINGS, **tiny, "train.base": tiny_model, "judges.0.max_tokens": 8192}
    )
    monkeypatch.setattr(demo, "_LIVE_POOLS", 2)
    monkeypatch.setattr(demo, "_HELD_OUT", 1)
    result = cli("demo", "--live", "--json")
    summary = json.loads(result.stdout)
    assert summary["run"]["counts"]["labels"]["support"] == {"supplied": 10, nli: 2}
    assert decert.JudgeSummary(**summary["judge"]).sft.rows
    assert f"supplied for 10, computed by {nli} for 2 judgments" in result.stderr
    assert "decert-demo/run/judge" in result.stderr and "DeCert against base" in result.stderr
