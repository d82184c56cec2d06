name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: .ci/run

  # The README's first command, and the tests that need nothing of POSIX.
  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - if: runner.os == 'Windows'
        run: choco install make
      - run: make figures OUT=checked
      - run: make test ARGS="lib tests/test_hearing.py tests/test_features.py tests/test_similarity.py tests/test_maps.py tests/test_labels.py"
