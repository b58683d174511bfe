"""Registers Daybook's timetable and priorities with Airflow."""

from airflow.plugins_manager import AirflowPlugin

from daybook.orchestration.timetable import BackfillsLast, BusinessDayTimetable


class DaybookPlugin(AirflowPlugin):  # type: ignore[misc]
    name = "daybook"
    timetables = (BusinessDayTimetable,)
    priority_weight_strategies = (BackfillsLast,)
