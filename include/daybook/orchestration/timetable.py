"""When runs happen, and which of them go first."""

from datetime import date, datetime, time
from typing import Any, Self
from zoneinfo import ZoneInfo

import pendulum
from airflow.task.priority_strategy import PriorityWeightStrategy
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable

from daybook.core.days import ONE_DAY, day_of, midnight
from daybook.core.settings import Settings

NOON = 12


class BusinessDayTimetable(Timetable):  # type: ignore[misc]
    """A run for each business day, dated that day and started at `run_at` the next morning.

    An idle timetable schedules nothing, and can still be backfilled.
    """

    def __init__(self, zone: str, run_at: str, start_date: str, is_idle: bool) -> None:
        self.values = {"zone": zone, "run_at": run_at, "start_date": start_date, "is_idle": is_idle}
        self.zone = ZoneInfo(zone)
        self.run_at = time.fromisoformat(run_at)
        self.start_date = date.fromisoformat(start_date)
        self.is_idle = is_idle
        self.description = "Idle" if is_idle else f"At {self.run_at:%H:%M} {zone}, for the day before"

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.timezone.key, str(settings.run_at), str(settings.start_date), not settings.schedules)

    def serialize(self) -> dict[str, Any]:
        return self.values

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)

    @property
    def summary(self) -> str:
        return self.description

    def infer_manual_data_interval(self, *, run_after: datetime) -> DataInterval:
        return self._interval(day_of(run_after, self.zone))

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        after = [restriction.earliest, last_automated_data_interval and last_automated_data_interval.end]
        candidates = [day_of(instant, self.zone) for instant in after if instant]
        if not restriction.catchup:
            if self.is_idle:
                return None
            candidates += [self.start_date, day_of(pendulum.now(), self.zone) - ONE_DAY]
        day = max(candidates, default=self.start_date)
        if restriction.latest and day > day_of(restriction.latest, self.zone):
            return None
        run_after = pendulum.from_timestamp(datetime.combine(day + ONE_DAY, self.run_at, self.zone).timestamp())
        if restriction.catchup:
            # Airflow names a backfill's run after this, and takes only days that have ended.
            run_after = pendulum.datetime(day.year, day.month, day.day, NOON, tz=self.zone.key)
        return DagRunInfo(
            run_after=run_after, data_interval=self._interval(day), partition_date=None, partition_key=None
        )

    def generate_run_id(self, *, run_type: Any, data_interval: DataInterval | None, **others: Any) -> str:
        if run_type == "scheduled" and data_interval:
            return f"scheduled__{day_of(data_interval.start, self.zone)}"
        return str(super().generate_run_id(run_type=run_type, data_interval=data_interval, **others))

    def _interval(self, day: date) -> DataInterval:
        start = pendulum.instance(midnight(day, self.zone))
        end = pendulum.instance(midnight(day + ONE_DAY, self.zone))
        return DataInterval(start, end)


class BackfillsLast(PriorityWeightStrategy):  # type: ignore[misc]
    """Backfills and refreshes yield to other runs. Earlier stages go first, so one build serves many waiting runs."""

    ORDER = ("publish", "audit", "transform", "load", "extract")
    HEAD_START = 100

    def get_weight(self, ti: Any) -> int:
        stage = self.ORDER.index(ti.task_id) if ti.task_id in self.ORDER else len(self.ORDER)
        is_backfill = (ti.run_id or "").startswith("backfill")
        return stage if is_backfill or ti.dag_id.endswith("_refresh") else stage + self.HEAD_START
