"""What an operator can do from a page. Each goes through the code of the command of that name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any

from daybook.core.contracts import WATCHDOG
from daybook.core.days import Days, checked, parse_day, ranges
from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.extract.daily import days_to_read
from daybook.ledger import findings, holds, publications
from daybook.ledger.decisions import Proposal
from daybook.ledger.findings import Finding, label
from daybook.operations import decisions, next_runs
from daybook.operations.comparing.comparison import Difference
from daybook.operations.past import rollback
from daybook.web.publications import for_a_page

Arguments = Mapping[str, str]
Propose = Callable[[Connection], Proposal]
EFFECTS = {
    "accept": "They pass the checks that they fail, as they are now. If one changes, it is checked again.",
    "quarantine": "They stay out of the models, as they are now. If one changes, it comes back and is checked again.",
}
THEN_HELD = "Later runs are held until someone approves."
THEN_PUBLISHED = "A run then publishes all that passes."


@dataclass(frozen=True)
class Plan:
    """What an action would do. It ends by triggering `dag` with `conf`."""

    title: str
    effects: list[str]
    dag: str
    conf: dict[str, Any]
    # It changes whenever what would be done does.
    identity: object
    # Takes the reason and the person, and says what it did.
    carry_out: Callable[[str, str], str] = lambda why, who: ""
    # The DAGs that the person must be allowed to trigger, if not `dag` alone.
    rights: list[str] = field(default_factory=list)
    rows: list[dict[str, str]] = field(default_factory=list)
    differences: Callable[[], list[Difference]] = list


def about_rows(kind: str, site: Site, arguments: Arguments) -> Plan:
    """All the rows that fail one check, or the one with `key`."""
    table, check = _required(arguments, "table"), _required(arguments, "check")
    key = arguments.get("key")

    def propose(db: Connection) -> Proposal:
        target = decisions.find_target(site, db, table)
        keys = [key] if key else decisions.failing_keys(db, target, check)
        return (decisions.accept if kind == "accept" else decisions.quarantine)(db, target, keys)

    with site.warehouse() as db:
        proposal = propose(db)
        failing = [each for each in findings.shutting_the_gate(db) if _is_named(site, each, table, check)]
    count = len({item for _, item in proposal.items})
    title = f"{kind.capitalize()} {count:,} row{'s' * (count != 1)} of {label(proposal.source, proposal.table_name)}"
    effects = [*(each.message for each in failing if not key), EFFECTS[kind], THEN_PUBLISHED]
    if others := sorted({name for name, _ in proposal.items if name} - {check}):
        effects.insert(-1, f"That also lets them through: {', '.join(others)}.")
    rows = [row for each in failing for row in each.sample_rows if not key or row.get("key") == key]
    return _decision(site, title, effects, propose, proposal, rows)


def approve(site: Site, arguments: Arguments) -> Plan:
    hold_id = _number(arguments, "hold")
    propose = partial(decisions.approve, hold_id=hold_id)
    with site.warehouse() as db:
        proposal = propose(db)
        messages = [each.message for each in holds.open_holds(db) if each.hold_id == hold_id]
    return _decision(site, f"Approve hold {hold_id}", [*messages, THEN_PUBLISHED], propose, proposal, [])


def _decision(
    site: Site, title: str, effects: list[str], propose: Propose, proposal: Proposal, rows: list[dict[str, str]]
) -> Plan:
    def as_shown(db: Connection) -> Proposal:
        if propose(db) != proposal:
            raise Refused("Nothing was done, because a run has changed those rows meanwhile. Look at them again.")
        return proposal

    def carry_out(why: str, who: str) -> str:
        return f"That is decision {decisions.decide(site, as_shown, why, who).decision_id}, by {who}."

    source = next_runs.source_of(site, proposal)
    conf = next_runs.publishing(site, source)
    return Plan(title, effects, site.sources[source].daily_dag, conf, proposal, carry_out, rows=rows)


def rerun(site: Site, arguments: Arguments) -> Plan:
    name = _required(arguments, "source")
    if name not in site.sources:
        raise Refused(f"There is no source {name}. These are: {', '.join(site.sources)}.")
    first = parse_day(_required(arguments, "first"), "The first day")
    last = parse_day(arguments.get("last") or first, "The last day")
    days = checked(site.settings, Days(first, last), datetime.now(UTC))
    reextract = "reextract" in arguments
    source = site.sources[name]
    read = len(days_to_read(site, source, list(days), reextract))
    effects = [f"One run takes {len(days):,} business day{'s' * (len(days) != 1)}, in {site.settings.timezone}."]
    if read < len(days):
        effects.append(f"It reads {read:,} from the source. The others are published, and are left as they are.")
    else:
        effects.append("It reads each from the source.")
    conf = days.as_params() | {"reextract": reextract}
    return Plan(
        f"Run {days} of {name}", [*effects, "It publishes all that passes."], source.daily_dag, conf, (name, conf)
    )


def roll_back(site: Site, arguments: Arguments) -> Plan:
    number = str(_number(arguments, "to"))
    with site.warehouse() as db:
        record = rollback.target(site, db, number)
        following = publications.next_id(db)
        withdrawn = [
            f"{days} of {source} is then no longer published."
            for source in site.sources
            for days in ranges(rollback.withdrawn_days(db, record.publication, source))
        ]

    def differences() -> list[Difference]:
        with site.warehouse() as db:
            return for_a_page(site, db, record, is_backwards=True)

    def carry_out(why: str, who: str) -> str:
        done = rollback.roll_back(site, number, why, who, as_number=following)
        return f"Publication {done.publication_id} repeats publication {number}: {done.summary}."

    return Plan(
        f"Roll back to publication {number}",
        ["Readers see those tables again, and downstream is told.", *withdrawn, THEN_HELD],
        WATCHDOG,
        next_runs.ANNOUNCING,
        identity=("rollback", number, following),
        carry_out=carry_out,
        rights=[*site.daily_dags, WATCHDOG],
        differences=differences,
    )


def _is_named(site: Site, finding: Finding, table: str, check: str) -> bool:
    return (decisions.target_name(site, finding), finding.check_name) == (table, check)


def _required(arguments: Arguments, name: str) -> str:
    if not arguments.get(name) or "\0" in arguments[name]:
        raise Refused(f"The address lacks `{name}`. Start from the health page.")
    return arguments[name]


def _number(arguments: Arguments, name: str) -> int:
    text = _required(arguments, name)
    if not (text.isascii() and text.isdigit() and len(text) < 8):
        raise Refused(f"`{name}` is {text!r}, which is not a number. Start from the health page.")
    return int(text)


ACTIONS: dict[str, Callable[[Site, Arguments], Plan]] = {
    "accept": partial(about_rows, "accept"),
    "quarantine": partial(about_rows, "quarantine"),
    "approve": approve,
    "rerun": rerun,
    "rollback": roll_back,
}
