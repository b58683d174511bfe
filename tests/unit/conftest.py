import os
from unittest.mock import patch

import pytest


@pytest.fixture(autouse=True)
def no_stack():
    """Another test of this process may have pointed the environment at its services."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_"))}
    with patch.dict(os.environ, kept, clear=True):
        yield
