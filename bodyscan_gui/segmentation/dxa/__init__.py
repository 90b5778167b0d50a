"""The patient in a DXA image: where on the page, and their outline."""
