"""`decert optimize`: tune one role's prompt against labels."""

import shutil
from collections import Counter
from contextlib import closing
from os import PathLike
from pathlib import Path

from decert.config.loading import load_config
from decert.config.program import Program, read_program
from decert.config.roles import RoleName
from decert.config.settings import ROLES, Config, role_named
from decert.data.source import Data
from decert.errors import BadReply, CallFailed, ConfigError, DecertError, InputError, NotAsked, Refused
from decert.evaluation.labelled.reader import read_labelled
from decert.folders.files import write_record
from decert.folders.workshop import Workshop
from decert.optimize.defaults import BUDGET, METHOD, ROWS
from decert.optimize.methods import METHODS
from decert.optimize.report import OptimizeReport
from decert.optimize.splits import prompts_in, split
from decert.optimize.tuning import Tuning
from decert.programs.gateway.cast import Cast, cast_of, check_access
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.ledger import check_cap
from decert.terminal import Terminal


def optimize_prompt(
    role: str,
    data: Data,
    out: str | PathLike[str],
    config: Config | None = None,
    *,
    method: str = METHOD,
    budget: int = BUDGET,
    limit: int = ROWS,
    max_cost: float | None = None,
    quiet: bool = False,
) -> OptimizeReport:
    """Tunes the prompt of the judge, analyzer, verifier or matcher on labelled `data`, and saves it as `out`.

    `method` is gepa, mipro or bootstrap. `budget` is about how many answers it may score, and `limit` how many rows
    it takes. Every reply is kept in a folder beside `out`, so running it again resumes.
    """
    config, path, terminal = config or load_config(), Path(out).expanduser(), Terminal(quiet)
    name = role_named(role)
    if (settings := config.settings_of(name)[0]).provider == "nli":
        raise ConfigError(f"The {name} is {settings.model}, which reads no prompt. Give it a chat model.")
    if method not in METHODS:
        raise InputError(f"method: should be {', '.join(METHODS)}, and is {method!r}")
    if budget < 1:
        raise InputError(f"budget: should be 1 or more, and is {budget}")
    check_cap(max_cost)
    seen, earlier = set(settings.program.seen if settings.program else ()), _earlier_program(path, config)
    labelled = read_labelled(data, config, [name], limit, terminal=terminal)
    parts = split(labelled, config.seed, seen)
    helpers: list[RoleName] = [] if method == "bootstrap" else ["reflection"]
    if name in ("judge", "analyzer") and any(item.serves("analyzer") for item in labelled.items):
        helpers.append("matcher")
    cast: Cast = [(name, settings), *cast_of(config, helpers)]
    folder = Workshop.beside(path)
    check_access(cast, folder)
    with folder.opened() as store, closing(Gateway(cast, store, terminal, max_cost)) as gateway:
        try:
            tuning = Tuning(name, config, parts, gateway, terminal)
            program = tuning.search(method, budget)
            outcome = tuning.test(program, store)
        except (CallFailed, NotAsked) as error:
            advice = (
                "If that recurs, raise max_tokens, leave the row out, or change the seed. "
                if isinstance(error, BadReply | Refused)
                else ""
            )
            raise DecertError(
                f"Stopped, with nothing scored as 0: {error}\n{advice}A rerun reuses every reply."
            ) from None
        report = OptimizeReport(
            role=name,
            method=method,
            model=settings.model,
            data=labelled.name,
            labelled_by=labelled.labelled_by,
            prompts=prompts_in(parts),
            **vars(outcome),
            recommended=outcome.gain.exceeds(0),
            program=program.identity,
            disqualified=Counter(tuning.faults.values()),
            usage=store.usage(),
        )
        seen |= {item.prompt_key for item in (*parts["train"], *parts["validation"])}
        if earlier and earlier.identity != program.identity:
            copy = shutil.copyfile(path, path.with_name(f"{path.stem}.{earlier.identity}{path.suffix}"))
            terminal.say(f"The program that was in {path} is kept as {copy.name}.")
        saved = {"seen": sorted(seen), "report": report.model_dump(mode="json", exclude={"usage"})}
        write_record(path, program.model_copy(update=saved))
    return report


def _earlier_program(path: Path, config: Config) -> Program | None:
    if not path.exists():
        return None
    in_use = (each.program.path for _, each in cast_of(config, ROLES) if each.program)
    if any(used and used.samefile(path) for used in in_use):
        raise InputError(f"{path}: is in use by the config, and the new prompt may be no better. Choose another name.")
    try:
        return read_program(path)
    except InputError:
        raise InputError(f"{path}: is no program, and would be replaced. Choose another name.") from None
