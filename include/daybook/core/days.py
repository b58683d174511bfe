"""Business days, and the one place that turns a run into the days it covers."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from daybook.core.errors import Refused
from daybook.core.settings import Settings

ONE_DAY = timedelta(days=1)
MAX_DAYS = 20_000
# A browser's and the server's.
CLOCKS_DIFFER = timedelta(minutes=10)


@dataclass(frozen=True)
class Days:
    """A run of consecutive days, both ends included."""

    first: date
    last: date

    def __iter__(self) -> Iterator[date]:
        return (self.first + timedelta(days=offset) for offset in range(len(self)))

    def __len__(self) -> int:
        return max(0, (self.last - self.first).days + 1)

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    def command(self, source: str) -> str:
        """What a person types to run these days."""
        days = str(self).replace(" to ", " ")
        return f"daybook run {days} --source {source}"

    def as_params(self) -> dict[str, Any]:
        return {"business_date": str(self.first), "end_date": str(self.last)}


def midnight(day: date, zone: ZoneInfo) -> datetime:
    """The instant at which a business day begins."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


def day_of(instant: datetime, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(instant.timestamp(), zone).date()


def last_ended(settings: Settings, now: datetime) -> date:
    return day_of(now, settings.timezone) - ONE_DAY


def last_due(settings: Settings, now: datetime) -> date:
    """The latest day whose scheduled run should have started."""
    yesterday = last_ended(settings, now)
    if now.astimezone(settings.timezone).time() < settings.run_at:
        return yesterday - ONE_DAY
    return yesterday


def parse_day(text: object, name: str) -> date:
    try:
        return date.fromisoformat(str(text))
    except ValueError:
        raise Refused(f"{name} is {text!r}, which is not a day. Write it as YYYY-MM-DD.") from None


def days_of_run(settings: Settings, params: Mapping[str, Any], logical_date: datetime | None, now: datetime) -> Days:
    """The days of a run: its params if given, else its logical date. `now` can only refuse a day, never pick one."""
    if params.get("business_date"):
        first = parse_day(params["business_date"], "business_date")
    elif logical_date:
        first = day_of(logical_date, settings.timezone)
    else:
        raise Refused("This run has no day. Give it a logical date, or the param business_date (YYYY-MM-DD).")
    last = parse_day(params["end_date"], "end_date") if params.get("end_date") else first
    return checked(settings, Days(first, last), now)


def meant_by_hand(settings: Settings, logical_date: datetime, triggered_at: datetime) -> datetime:
    """Airflow's Trigger form offers the present as the logical date. That means the last day which has ended."""
    today = day_of(triggered_at, settings.timezone)
    start = midnight(today, settings.timezone)
    is_the_present = start < logical_date <= triggered_at + CLOCKS_DIFFER
    return midnight(today - ONE_DAY, settings.timezone) if is_the_present else logical_date


def checked(settings: Settings, days: Days, now: datetime) -> Days:
    yesterday = last_ended(settings, now)
    if days.last < days.first:
        raise Refused(f"The last day, {days.last}, is before the first, {days.first}. Swap them.")
    if days.first < settings.start_date:
        raise Refused(
            f"{days.first} is before start_date, {settings.start_date}, which also holds every older row. "
            "Start there, or set an earlier start_date in daybook.yml."
        )
    if days.last > yesterday:
        raise Refused(f"{days.last} has not ended in {settings.timezone}. The last day that has is {yesterday}.")
    if len(days) > MAX_DAYS:
        raise Refused(f"{days} is {len(days):,} days, and a run takes at most {MAX_DAYS:,}. Split it.")
    return days


def with_missed(settings: Settings, days: Days, loaded: Collection[date]) -> Days:
    """Stretch a scheduled run back over the recent days that no run has loaded."""
    reach = max(settings.start_date, days.first - timedelta(days=settings.catch_up_days))
    missed = [day for day in Days(reach, days.first) if day not in loaded]
    return Days(min(missed, default=days.first), days.last)


def gaps(settings: Settings, loaded: Collection[date], until: date) -> list[Days]:
    """The days from the first to `until` that no run has loaded."""
    return ranges(day for day in Days(settings.start_date, until) if day not in loaded)


def ranges(days: Iterable[date]) -> list[Days]:
    """Group days into the fewest runs of consecutive days."""
    found: list[Days] = []
    for day in sorted(set(days)):
        if found and found[-1].last + ONE_DAY == day:
            found[-1] = Days(found[-1].first, day)
        else:
            found.append(Days(day, day))
    return found
