"""The self-contained desktop bundle. `python -m installer.bundle --help` says how to build it."""
