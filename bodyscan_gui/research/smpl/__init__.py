"""SMPL and SMPL-X, from the files of their licensee."""
