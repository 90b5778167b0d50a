"""3D scans and research models in the workstation."""
