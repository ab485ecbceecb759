"""What the engine offers to others: commands, live data and OPC UA values."""
