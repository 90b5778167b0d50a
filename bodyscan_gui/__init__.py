"""BodyScan: a 3D body, tape measures and body composition from photos."""
