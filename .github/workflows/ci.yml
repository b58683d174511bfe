name: CI

on:
  push:
    branches: [main]
  pull_request:

env:
  # Ubuntu's `chromium` is a snap or a bare build, which its AppArmor keeps from starting. Chrome has a profile there.
  BROWSER_FOR_TESTS: google-chrome

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0}  # the upgrade test starts from an earlier release
      - uses: actions/setup-python@v6
        with: {python-version: "${{ matrix.python }}"}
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

  compose:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: make test-compose
