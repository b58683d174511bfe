"""Failures that Daybook can explain. Each message names the cause and the next step."""

HELD = 3  # the exit code of a run that a hold kept from publishing


class DaybookError(Exception):
    """A failure that a retry cannot mend."""

    exit_code = 1


class Refused(DaybookError):
    """A wrong call: bad days, params or settings. Nothing was changed."""

    exit_code = 2


class NoConnection(DaybookError):
    def __init__(self, connection: str) -> None:
        super().__init__(f"Airflow has no Connection {connection!r}. Add it under Admin, Connections.")


class Blocked(DaybookError):
    """Bad data. Readers keep the last publication."""


class NotYet(Exception):
    """Something else has to finish first, so a retry is the remedy."""
