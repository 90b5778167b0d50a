"""Every reason not to trust a picture, a fit or what was typed."""
