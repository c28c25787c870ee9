# Builds the files of a release, and keeps them as the run's artifacts. It publishes nothing.
#
# This workflow has not run yet. It passes actionlint, and the macOS code has only been type-checked.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The binaries need at least the glibc that they are built with, so the Linux is an old one.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install m4, which the build of GMP needs
        if: runner.os == 'macOS'
        run: |
          brew install m4
          echo "$(brew --prefix m4)/bin" >>"$GITHUB_PATH"

      - name: Build the programs and the C library
        run: scripts/package

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          # On Linux the build runs in a container with another glibc, so it must reuse no build.
          args: --release --locked --target-dir target/wheel --out out
          manylinux: "2_28"
          before-script-linux: dnf install -y m4 diffutils

      - name: Audit NumPy with the wheel
        working-directory: ${{ runner.temp }}
        run: |
          python -m pip install "$GITHUB_WORKSPACE"/out/allbits-*.whl
          python -m allbits numpy --op sqrt

      - uses: actions/upload-artifact@v4
        with:
          name: allbits-${{ matrix.os }}
          path: out/
          if-no-files-found: error

  vectors:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Compare the answers with every recorded block
        run: scripts/check-recordings

      - name: Pack the published sets
        run: scripts/release

      - uses: actions/upload-artifact@v4
        with:
          name: allbits-vectors
          path: out/
          if-no-files-found: error
