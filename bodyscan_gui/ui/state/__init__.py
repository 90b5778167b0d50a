"""What the window shows and does, with no widget in it. Panes observe it through signals."""
