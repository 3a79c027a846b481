name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: make lint test

  test-slow:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      # The image has Chromium and PostgreSQL's server.
      - run: sudo apt-get update && sudo apt-get install -y redis-server poppler-utils
      - run: make test-slow

  materialize:
    runs-on: ubuntu-latest
    env:
      RKI_SOURCE: simulated-publications
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install -c constraints.txt .
      - run: rki-assets simulate "$RKI_SOURCE" --days 1
      - run: dagster asset materialize -m rki_assets.definitions --select '*' --partition 2020-06-01
      - run: rki-assets query 'SELECT publication_date, status, cases_total FROM gold.publications'
      - uses: actions/upload-artifact@v7
        with:
          name: simulated-report
          path: data/published/report.html
