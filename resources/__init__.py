"""Baked models, fonts and icons; installed as the package `bodyscan_resources`."""
