"""The plant's nouns and rules. No I/O."""
