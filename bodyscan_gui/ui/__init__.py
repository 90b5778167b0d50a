"""The workstation window."""
