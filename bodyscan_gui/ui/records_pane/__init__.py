"""Patients, their visits and their change over time."""
