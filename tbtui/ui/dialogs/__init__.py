"""What opens over the screen and asks something."""
