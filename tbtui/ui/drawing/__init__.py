"""What every pane draws with: cells, colours and plots."""
