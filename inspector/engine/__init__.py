"""The inspection process, and the launcher that keeps it running. No Qt and no torch."""
