"""Serial and OPC UA: feeds in, signals out."""
