"""Heat maps of source by destination, for the screen and the HTML report."""
