"""Patients and visits in an SQLite file or in PostgreSQL."""
