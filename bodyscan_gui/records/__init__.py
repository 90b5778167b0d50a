"""Patients and visits in SQLite."""
