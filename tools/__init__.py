"""Scripts that measure the station, and take its screenshots."""
