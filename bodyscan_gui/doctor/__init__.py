"""Whether this computer, and this copy of BodyScan, can do the work. Each check does a little of it for real."""
