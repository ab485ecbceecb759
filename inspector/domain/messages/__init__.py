"""Reasons, causes and details as codes with values. Only `Message.text` turns them into words."""
