"""Makes a dataset as its challenge file says, all or nothing, with the functions that the pages call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.accounts.models import User
from benchmark.declared_fields import fields_from
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Feedback, Phase, Protocol, Suite, SuiteColumn, Visibility, title_from
from evaluation.challenges.exporting import suite_table, suites_of
from evaluation.challenges.file import Challenge, PhaseTable, Table, mistake
from evaluation.organiser import phases
from evaluation.organiser.access import require_right_to_create
from evaluation.organiser.actions import publish
from evaluation.organiser.editing import change_dataset
from evaluation.organiser.people.organisers import set_organisers
from evaluation.organiser.wording import reworded
from evaluation.suites.defining import described, save_suite
from evaluation.truths.choices import Choices, Named, metric_key
from evaluation.truths.corrections import Correction, other_metric
from evaluation.truths.importing import Batch, lock_or_create
from evaluation.truths.overlaps import findings
from evaluation.truths.planning import Plan, plan_import
from facebench.tables.problems import Problem, Rejected, Unclear, quoted

# Gives the file or folder behind a `path`, or None where there is none.
Locate = Callable[[str], Path | None]
CHOICES = [field.name for field in fields(Choices) if field.name != "primary"]
KEYS = {name.replace("_", "-"): f"`{name}`" for name in (*CHOICES, "open", "primary", "protocol", "slug")}
KEYS["phase"] = "[phases.NAME]"
RANKS_ANEW = "Another metric ranks a closed contest anew"
NEEDS_PUBLISH = "published: Add --publish to hand out lists that give labels away."
STAYS_A_DRAFT = "It stays a draft, as its lists give labels away. To hand them out anyway, add --publish."


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    # Whether a truth may change, and whether lists that the leak audit flags may be handed out.
    correct: bool = False
    publish: bool = False


@dataclass(frozen=True)
class Outcome:
    # None where it does not exist, after a dry run.
    dataset: Dataset | None
    # As the dataset's log has them.
    changes: list[str]
    notes: list[str]


def find_dataset(challenge: Challenge, actor: User | None) -> Dataset:
    """Unsaved if it is new. Raises Refused where the actor may not apply the file."""
    dataset = Dataset.objects.filter(slug=challenge.slug).first()
    if actor and not dataset:
        require_right_to_create(actor)
    if actor and dataset and not dataset.is_organised_by(actor):
        raise Refused(f"slug: `{challenge.slug}` is taken by a dataset that you do not organise.")
    return dataset or Dataset(slug=challenge.slug, visibility=Visibility.DRAFT)


def apply(challenge: Challenge, locate: Locate, actor: User | None, options: Options) -> Outcome:
    """A dry run does it all, except to store files and rescore, and is then rolled back."""
    with _blamed(""):
        dataset = find_dataset(challenge, actor)
    is_new = not dataset.pk
    stored = {} if is_new else {each.slug: each for each in dataset.protocols.all()}
    _require_known(challenge, stored)
    batch = Batch.of(dataset, *_plans(challenge, dataset, locate, stored))
    metrics = list(_other_metrics(challenge, stored))
    corrections = [*batch.corrections, *metrics]
    preview, notes = _consented(corrections, options)
    # What protocols share is judged later, once each is in the phase that the file gives it.
    flagged = any(plan.newly_flagged for plan in batch.plans)
    if options.dry_run:
        batch, metrics = batch.without_corrections(), []
    else:
        preview = []
        batch.store_files()
        for correction in metrics:
            correction.store_files()
    with transaction.atomic():
        lock_or_create(batch, actor)
        logged = dataset.audit_log.count()
        known = [] if dataset.visibility == Visibility.DRAFT else findings(dataset)
        if is_new:
            dataset.log(actor, f"Created the dataset {dataset.slug}")
        _save_phases(challenge, dataset, actor)
        with _blamed("protocols"):
            batch.record(actor)
            for correction in metrics:
                correction.make(actor)
        _save_protocols(challenge, dataset, actor)
        _save_rest(challenge, dataset, actor, corrections)
        leaks = [line for line in findings(dataset) if line not in known]
        held = bool(leaks or flagged) and not options.publish
        notes += _save_visibility(challenge, dataset, actor, leaks, held=held)
        notes += _left_out(challenge, dataset) + _never_withheld(dataset)
        changes = [*preview, *dataset.audit_log.order_by("id").values_list("action", flat=True)[logged:]]
        transaction.set_rollback(options.dry_run or not changes)
    notes += [note for plan in batch.plans if plan.changed_lists for note in _notes(plan)]
    return Outcome(None if is_new and options.dry_run else dataset, changes, notes)


@contextmanager
def _blamed(key: str, keys: dict[str, str] | None = None) -> Iterator[None]:
    """Gives the key to the mistakes raised inside. `keys` has the file's name for a model's field."""
    try:
        yield
    except ValidationError as error:
        ((name, causes),) = error.message_dict.items()
        raise mistake(f"{key}.{keys[name]}" if keys and name in keys else key, " ".join(causes)) from None
    except Refused as refused:
        raise (mistake(key, refused) if key else Rejected(Problem(str(refused)))) from None
    except Rejected as rejected:
        problems = [Problem(f"{key}: {reworded(str(each), KEYS)}") for each in rejected.problems]
        if isinstance(rejected, Unclear):
            name, _, column = rejected.question.choices[0].partition("=")
            problems.append(Problem(f'{key}.headings: Write it as {{ {name} = "{column}" }}.'))
        raise Rejected(*problems) from None


def _require_known(challenge: Challenge, stored: dict[str, Protocol]) -> None:
    known = [*dict.fromkeys([*challenge.protocols, *stored])]
    if not known:
        raise mistake("protocols", "A new dataset needs at least one, as [protocols.NAME].")
    for kind, tables in ("phases", challenge.phases), ("suites", challenge.suites):
        for slug, table in tables.items():
            for name in table["protocols"]:
                if name not in known:
                    cause = f"There is no protocol {quoted(name)}. Choose from {', '.join(known)}."
                    raise mistake(f"{kind}.{slug}.protocols", cause)
            for name in table.get("columns", {}).keys() - set(table["protocols"]):
                raise mistake(f"{kind}.{slug}.columns.{name}", "It is not among the suite's `protocols`.")


def _plans(challenge: Challenge, dataset: Dataset, locate: Locate, stored: dict[str, Protocol]) -> list[Plan]:
    """Protocols from the same files, read the same way, are sealed together."""
    groups: dict[tuple[str, int | None], list[str]] = {}
    for slug, table in challenge.protocols.items():
        if slug not in stored and (lacking := [key for key in ("kind", "path") if key not in table]):
            raise mistake(f"protocols.{slug}.{lacking[0]}", "A new protocol needs it.")
        if "path" in table:
            reading = repr([table.get(key) for key in ("kind", "path", *CHOICES)])
            record = stored[slug].imported_id if slug in stored else None
            groups.setdefault((reading, record), []).append(slug)
    # Stored ones that were imported apart stay apart. New ones join the first of them.
    for (reading, record), slugs in list(groups.items()):
        if record:
            slugs += groups.pop((reading, None), [])
    plans: list[Plan] = []
    for slugs in groups.values():
        key, first = f"protocols.{slugs[0]}", challenge.protocols[slugs[0]]
        paths = [path for name in first["path"] if (path := locate(name))]
        if missing := [name for name in first["path"] if not locate(name)]:
            remedy = " Leave `path` out to keep the truth that it has." if slugs[0] in stored else ""
            raise mistake(f"{key}.path", f"There is no file or folder {quoted(missing[0])}.{remedy}")
        tables = {slug: challenge.protocols[slug] for slug in slugs}
        named = [
            Named(slug, table.get("protocol"), table.get("primary"), challenge.phase_of(slug))
            for slug, table in tables.items()
        ]
        choices = Choices(**{name: first.get(name) for name in CHOICES})
        with _blamed(key):
            plan = plan_import(dataset, paths, choices, kind=first.get("kind", ""), named=named, after=plans)
        plans.append(replace(plan, file_names=first["path"]))
    return plans


def _other_metrics(challenge: Challenge, stored: dict[str, Protocol]) -> Iterator[Correction]:
    """A protocol with no `path` keeps its truth, and the way in which that was read."""
    for slug, table in challenge.protocols.items():
        if "path" in table:
            continue
        protocol = stored[slug]
        was = protocol.imported.options | {"kind": protocol.imported.kind, "protocol": protocol.part}
        for name in ("kind", "protocol", *CHOICES):
            if name in table and (table[name] or None) != (was.get(name) or None):
                raise mistake(f"protocols.{slug}.{name}", "To change it, give the protocol's `path` too.")
        with _blamed(f"protocols.{slug}.primary"):
            correction = other_metric(protocol, table["primary"]) if "primary" in table else None
        if correction:
            yield correction


def _consented(corrections: Sequence[Correction], options: Options) -> tuple[list[str], list[str]]:
    """What the corrections would do, and for a dry run what they still need."""
    preview, needs = [], []
    for correction in corrections:
        key = f"protocols.{correction.protocol.slug}"
        with _blamed(key):
            preview += correction.preview()
        if correction.needs_consent and not options.correct:
            what = "The truth differs" if correction.changes_truth else RANKS_ANEW
            needs.append(f"{key}: {what}. Add --correct to go ahead.")
    if needs and not options.dry_run:
        raise Rejected(*map(Problem, [*preview, *needs]))
    return preview, needs


def _save_phases(challenge: Challenge, dataset: Dataset, actor: User | None) -> None:
    keys = {str(field.source): name for name, field in PhaseTable().fields.items()}
    defaults = {name: getattr(Phase(), name) for name in phases.RULES}
    for slug, table in challenge.phases.items():
        phase = dataset.phases.filter(slug=slug).first() or Phase(dataset=dataset, slug=slug)
        with _blamed(f"phases.{slug}", keys):
            phases.save_phase(phase, defaults | {k: v for k, v in table.items() if k != "protocols"}, actor)


def _save_protocols(challenge: Challenge, dataset: Dataset, actor: User | None) -> None:
    """A phase whose protocols all go to another, and are alone there, is renamed."""
    were_in = dict(dataset.protocols.values_list("id", "phase"))
    for protocol in dataset.protocols.all():
        table, phase = challenge.protocols.get(protocol.slug, {}), challenge.phase_of(protocol.slug)
        changes: Table = {name: table[name] for name in ("title", "description") if name in table}
        changes |= {"phase": dataset.phases.get(slug=phase)} if phase else {}
        with _blamed(f"phases.{phase}.protocols"):
            phases.change_protocol(protocol, changes, actor)
    for empty in dataset.phases.filter(protocols=None).exclude(slug__in=challenge.phases):
        moved = [key for key, phase_id in were_in.items() if phase_id == empty.id]
        heirs = dataset.phases.filter(protocols__in=moved).distinct()
        renamed = len(heirs) == 1 and heirs[0].protocols.count() == len(moved)
        phases.delete_phase(empty, actor, heir=heirs[0] if renamed else None)


def _save_rest(
    challenge: Challenge, dataset: Dataset, actor: User | None, corrections: Sequence[Correction]
) -> None:
    protocols = {each.slug: each for each in dataset.protocols.all()}
    # Suites must fit the coming truths, which a dry run has not saved.
    for correction in corrections:
        protocols[correction.protocol.slug].next_truth = correction.version
    for slug, table in challenge.suites.items():
        _save_suite(slug, table, [protocols[name] for name in table["protocols"]], actor)
    if challenge.organisers:
        with _blamed("organisers"):
            set_organisers(dataset, challenge.organisers, actor)
    change_dataset(dataset, {k: v for k, v in challenge.settings.items() if k != "visibility"}, actor)


def _save_suite(slug: str, table: Table, protocols: Sequence[Protocol], actor: User | None) -> None:
    dataset = protocols[0].dataset
    key, suite = f"suites.{slug}", Suite.objects.select_for_update().filter(slug=slug).first()
    if suite and not suites_of(dataset).filter(id=suite.id).exists():
        raise mistake(key, "A suite of other datasets has this name. Choose another.")
    before = (suite_table(suite), described(suite)) if suite else None
    suite = suite or Suite(slug=slug, title=title_from(slug))
    for name in table.keys() & {"title", "description", "rank_by"}:
        setattr(suite, name, table[name])
    columns = []
    for protocol in protocols:
        column = SuiteColumn(protocol=protocol, **table["columns"].get(protocol.slug, {}))
        truth = protocol.latest_truth
        column.metric = metric_key(column.metric, truth.task, truth.rankable) or column.metric
        columns.append(column)
    declared = fields_from(table["fields"], key=f"{key}.fields")
    with _blamed(key):
        save_suite(suite, columns, actor, declared)
    if before and before[0] != suite_table(suite) and before[1] == described(suite):
        dataset.log(actor, f"Edited the text of the suite {slug}")


def _save_visibility(
    challenge: Challenge, dataset: Dataset, actor: User | None, leaks: list[str], *, held: bool
) -> list[str]:
    """`held` where the audit flags something new, and that may not be handed out. Gives the notes."""
    wanted = Visibility(challenge.settings.get("visibility", dataset.visibility))
    notes = [f"Leak audit: {line}" for line in leaks]
    if held and wanted != Visibility.DRAFT:
        if dataset.visibility != Visibility.DRAFT:
            raise Rejected(*map(Problem, [*notes, NEEDS_PUBLISH]))
        return [*notes, STAYS_A_DRAFT]
    if wanted != dataset.visibility:
        publish(dataset, actor, wanted)
    return notes + ["It is a draft, until the file says `published = true`."] * (wanted == Visibility.DRAFT)


def _left_out(challenge: Challenge, dataset: Dataset) -> list[str]:
    placed = [slug for phase in challenge.phases.values() for slug in phase["protocols"]]
    stored = {
        "protocol": (dataset.protocols.all(), [*challenge.protocols, *placed]),
        "phase": (dataset.phases.all(), challenge.phases or dataset.phases.values("slug")),
        "suite": (suites_of(dataset), challenge.suites),
    }
    return [
        f"The {kind} {slug} is not in the file, and stays as it is."
        for kind, (rows, named) in stored.items()
        for slug in rows.exclude(slug__in=named).values_list("slug", flat=True)
    ]


def _never_withheld(dataset: Dataset) -> list[str]:
    found = dataset.protocols.filter(phase__feedback=Feedback.NONE, truth__sealed=False, contest_truth=None)
    return [
        f"{slug} is open, so every value shows at once. Seal it to withhold them."
        for slug in found.values_list("slug", flat=True)
    ]


def _notes(plan: Plan) -> list[str]:
    return [f"{plan.parts[0].spec.slug}: {reworded(note, KEYS)}" for note in plan.spec.notes]
