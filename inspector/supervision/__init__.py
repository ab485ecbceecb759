"""A supervisor's questions, answered from stored sessions. No Qt."""
