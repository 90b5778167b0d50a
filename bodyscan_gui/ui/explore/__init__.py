"""What if, body type and the shape explorer, which open from the Fit pane."""
