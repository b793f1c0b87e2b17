"""`decert export`: a judge as one model, with a model card."""

import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from decert.errors import InputError, needing_space, require_extra
from decert.evaluation.judges.report import EvalReport
from decert.folders.judge import JudgeFolder, JudgeSummary
from decert.stored import read_record
from decert.training.model_card import model_card
from decert.workflows.wording.parts import listed


def export(
    judge: str | PathLike[str], out: str | PathLike[str], *, evaluation: str | PathLike[str] | None = None
) -> Path:
    """Merges the adapter of the judge folder `judge` into its base, in the new folder `out`. That is a plain
    transformers model, and still a judge folder. `evaluation` is a folder from `evaluate`, for the card's figures."""
    folder, target = JudgeFolder(judge), Path(out).expanduser()
    summary = folder.read_summary()
    is_local = Path(summary.base).is_absolute()
    if not folder.has_adapter:
        raise InputError(f"{folder.path}: is merged already")
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target}: is not empty. Choose a new folder.")
    summary = _without_paths(summary)
    card = model_card(summary, is_local, [] if evaluation is None else _figures(Path(evaluation).expanduser(), folder))
    require_extra("local")
    from decert.programs.local import models

    target.parent.mkdir(parents=True, exist_ok=True)
    with needing_space(target), TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        draft = JudgeFolder(Path(scratch) / "judge")
        models.merged(str(folder.path)).save_pretrained(draft.path)
        models.load_chat_tokenizer(str(folder.path)).save_pretrained(draft.path)
        (draft.path / "README.md").write_text(card, encoding="utf-8")
        draft.finish(summary)
        if target.exists():
            target.rmdir()
        shutil.move(draft.path, target)
    return target


def _without_paths(summary: JudgeSummary) -> JudgeSummary:
    """An export is for sharing, and a path says where its maker keeps their files."""
    base = Path(summary.base).name if Path(summary.base).is_absolute() else summary.base
    data = summary.data and summary.data.model_copy(update={"source": Path(summary.data.source).name})
    return summary.model_copy(
        update={"base": base, "settings": summary.settings.model_copy(update={"base": base}), "data": data}
    )


def _figures(path: Path, folder: JudgeFolder) -> list[str]:
    if not (file := path / "eval.json" if path.is_dir() else path).is_file():
        raise InputError(f"{file}: no such file. Run `decert eval`.")
    report, weights = read_record(file, EvalReport), folder.weights
    if not (judge := next((each for each in report.judges if each.weights == weights), None)):
        raise InputError(f"{file}: has no figures for the judge in {folder.path}")
    caveats = [f"Left out: {listed(report.left_out)}."] if report.left_out else []
    if judge.overlap and "overlap" not in report.left_out:
        caveats.append(f"It was trained on the prompts of up to {judge.overlap:,} of these pairs, which flatters it.")
    if judge.failures:
        caveats.append(f"Calls failed for {len(judge.failures):,} pairs, which count as wrong.")
    return [
        f"Before merging, on {report.pairs:,} pairs of `{Path(report.data).name}`, in both orders:\n",
        "| measure | rate (95% interval) |\n| --- | --- |",
        *(f"| {report.label(name)} | {figure} |" for name, figure in judge.figures.items()),
        *(f"\n{caveat}" for caveat in caveats),
    ]
