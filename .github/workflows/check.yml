# Lint and tests on each push. Tests on the real exams skip, since that data is not in the repository.
name: Check

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the system packages
        run: bash .ci/packages
      - name: Lint
        run: python packaging/start.py lint
      - name: Test
        # With CI set, missing data would be a failure.
        run: env --unset=CI python packaging/start.py test
