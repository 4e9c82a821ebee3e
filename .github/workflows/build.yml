name: Test and build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint
      - run: sh packaging/check-workflow.sh

  unix:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      # Short, since the path of a socket below it may be only about 100 bytes long.
      PYTEST_ADDOPTS: --basetemp=/tmp/tests
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # pip clones the checkout.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sh packaging/test-programs.sh
      - if: runner.os == 'Linux'
        name: Let bubblewrap make user namespaces on this throwaway machine
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test
      - if: ${{ !cancelled() }}
        run: make check-wheel check-app
      - uses: actions/upload-artifact@v4
        with:
          name: gptstudio-${{ runner.os }}
          path: |
            dist/*.tar.gz
            dist/*.deb
          if-no-files-found: error

  windows:
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./make.cmd test
      - run: choco install --yes nsis
      - run: ./make.cmd app
      - run: ./make.cmd test --numprocesses 0 tests/builds/check_wheel.py tests/builds/check_app.py
      - uses: actions/upload-artifact@v4
        with:
          name: gptstudio-Windows
          path: |
            dist/*.zip
            dist/*.exe
          if-no-files-found: error
