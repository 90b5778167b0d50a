"""The printed report and other exports."""
