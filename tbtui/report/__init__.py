"""A Run in words, tables and files. Nothing here needs a screen."""
