name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}  # the upgrade test starts from an earlier release
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: .ci/run

  long:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: make test-long

  deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: make test-deploy
      - name: Boot the Compose stack and publish through it
        run: |
          make up STACK=compose | grep -v 'log in as'
          # shellcheck source=/dev/null
          source .daybook/env.sh
          daybook run "$(date --utc --date='2 days ago' +%F)" --reextract
          dbt build
        shell: bash
      - if: failure()
        run: docker compose logs --tail 100
