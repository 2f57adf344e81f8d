"""The Rings tab."""
