"""Dialogs, which are shown inside the window so that none blocks or covers the alarm banner."""
