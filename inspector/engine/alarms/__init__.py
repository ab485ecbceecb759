"""Alarm rules that look along the strip, and the reject marks that follow from alarms."""
