-- These tables hold what people add to a session, in format 1. docs/formats.md describes them.

-- Only the last row for a defect counts.
-- A row with no defect id is a missed defect, which a person drew in its frame.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY, time REAL, who TEXT, defect INTEGER, frame INTEGER, verdict TEXT,
    type TEXT, severity INTEGER, confidence REAL,
    x INTEGER, y INTEGER, width INTEGER, height INTEGER, mask BLOB
);
CREATE TABLE overrides (coil INTEGER, time REAL, who TEXT, verdict TEXT, why TEXT);
CREATE TABLE notes (subject TEXT, time REAL, who TEXT, text TEXT)
