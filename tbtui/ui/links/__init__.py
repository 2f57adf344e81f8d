"""The Links tab, and what all panes of links share."""
