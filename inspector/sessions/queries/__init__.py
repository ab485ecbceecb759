"""The questions that can be asked of a session, grouped by subject.

Each is written once, with SQLAlchemy Core, and uses only SQL that SQLite and PostgreSQL share.
A `RowSource` runs them. Times are seconds since the epoch.
"""
