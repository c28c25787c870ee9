"""Answers `pip install ./python`. The package is built by pyproject.toml, one folder up."""

raise SystemExit("allbits installs from the root of the checkout: run `pip install .` there")
