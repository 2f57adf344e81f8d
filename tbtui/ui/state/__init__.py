"""What the panes show: one moment of a run, and what the user has in hand."""
