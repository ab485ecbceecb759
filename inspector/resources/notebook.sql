-- What people add to a session, in format 1. docs/formats.md describes it.

-- A defect's last row counts. One with no defect is a missed one, drawn in its frame.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY, time REAL, who TEXT, defect INTEGER, frame INTEGER, verdict TEXT,
    type TEXT, severity INTEGER, confidence REAL,
    x INTEGER, y INTEGER, width INTEGER, height INTEGER, mask BLOB
);
CREATE TABLE overrides (coil INTEGER, time REAL, who TEXT, verdict TEXT, why TEXT);
CREATE TABLE notes (subject TEXT, time REAL, who TEXT, text TEXT)
