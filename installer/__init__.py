"""Setting BodyScan up from a checkout, and building the desktop bundle."""
