"""The layers of the app in ui/app.py, each built on the one before: browser, steering, player."""
