"""What every other layer stands on: settings, days, sources, contracts, errors, and the way to each service."""
