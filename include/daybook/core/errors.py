"""Failures that Daybook can explain. Each message names the cause and the next step."""

# The exit codes of commands, and of the tasks behind them.
OK = 0
FAILED = 1
WRONG_CALL = 2
HELD = 3


class DaybookError(Exception):
    """A failure that a retry cannot mend."""

    exit_code = FAILED


class Refused(DaybookError):
    """A wrong call: bad days, params or settings. Nothing was changed."""

    exit_code = WRONG_CALL


class Blocked(DaybookError):
    """Bad data. Readers keep the last publication."""


class KeptBack(Blocked):
    """Only some tables are stopped. Another source's run may go through."""


class NotYet(Exception):
    """Something else has to finish first, so a retry is the remedy."""
