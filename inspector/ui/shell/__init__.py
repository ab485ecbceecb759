"""The main window, with its header, its alarm banner and its menus."""
