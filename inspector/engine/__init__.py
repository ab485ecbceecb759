"""The inspection process. It uses neither Qt nor torch."""
