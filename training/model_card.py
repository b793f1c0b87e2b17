"""The README of an exported judge. It says only what the judge's own record and an evaluation of it hold."""

from collections.abc import Sequence

import yaml

from decert.folders.judge import JudgeSummary

_USE = """```python
import decert

judge = decert.Judge("PATH/TO/THIS/FOLDER")
ruling = judge("What is 17 * 6?", "102", "112")
print(ruling.verdict, ruling.certificate)
```"""


def model_card(summary: JudgeSummary, base_is_local: bool, figures: Sequence[str]) -> str:
    base, prompt = summary.base, summary.prompt
    header = {"library_name": "transformers", "pipeline_tag": "text-generation", "tags": ["decert", "llm-as-a-judge"]}
    header |= {} if base_is_local else {"base_model": base}
    dpo = f", then DPO on {summary.dpo.rows:,} pairs" if summary.dpo else ""
    source = f", selected from `{summary.data.source}`" if summary.data else ""
    policies = (
        f"- `{domain}`: " + ", ".join(f"{name} {weight:.0%}" for name, weight in policy.weights.items())
        for domain, policy in prompt.policies.items()
    )
    parts = [
        f"---\n{yaml.safe_dump(header)}---",
        f"# A DeCert judge from {base}",
        "It compares two responses to a prompt, and writes a decision certificate: observations and a result for each "
        "criterion, then a verdict. The method is that of [arXiv 2610.27528](https://arxiv.org/abs/2610.27528).",
        "## Use",
        _USE,
        "It expects the prompt and the policies in `judge.json`, with thinking off. Its criteria are:",
        "\n".join(policies),
        "## Training",
        f"LoRA of rank {summary.settings.lora.rank}, merged into the weights: SFT on {summary.sft.rows:,} "
        f"certificates{dpo}{source}. `judge.json` has the settings and the logs.",
        "## Evaluation",
        "\n".join(figures) or "No evaluation was given for this card.",
        "## Limits",
        "A certificate can be well formed and false, and a verdict can change with the order of the responses. The "
        "licences of the base model and of the training data apply.",
    ]
    return "\n\n".join(parts) + "\n"
