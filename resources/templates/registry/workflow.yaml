name: Tools

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  tools:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: "REGISTRY"
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install GPT Studio
        env:
          # Set this variable of the repository to what pip should install, such as a git address or a wheel.
          SOURCE: ${{ vars.GPTSTUDIO_SOURCE }}
        run: pip install "${SOURCE:?set the repository variable GPTSTUDIO_SOURCE}"
      - name: Check
        run: gptstudio check --strict --format github ${BASE:+--base "$BASE"} .
      - name: Look for breaking changes
        if: ${{ !cancelled() && env.BASE }}
        run: gptstudio diff --base "$BASE" --format markdown . >> "$GITHUB_STEP_SUMMARY"
      - name: Prepare
        run: gptstudio prepare .
      - name: Test
        if: hashFiles('**/*.tests.yaml') != ''
        run: gptstudio test --allow-install .
