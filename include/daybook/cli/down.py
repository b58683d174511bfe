"""`daybook down`"""

from daybook.cli.support.options import Compose, require_project
from daybook.cli.support.output import step


def down(compose: Compose = False) -> None:
    """Stop every process of the stack. Its data is kept."""
    from daybook.stack import compose as containers
    from daybook.stack import local

    require_project()
    with local.exclusively(), step("Stop the stack"):
        if compose or containers.is_started():
            containers.stop()
        else:
            local.stop()
