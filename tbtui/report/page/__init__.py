"""The HTML report: one file, without scripts, whose pictures are inline SVG."""
