"""Raw 3D scans brought into correspondence with a template, and the shape spaces and visits that come of them."""
