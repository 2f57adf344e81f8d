"""What the Matrix and the strips of rings share."""
