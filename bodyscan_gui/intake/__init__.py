"""Photos, tables and units: bytes in, checked values out."""
