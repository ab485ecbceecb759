-- These tables hold a session's records, in formats 1 and 2. docs/formats.md describes them.
-- Times are seconds since the epoch. A column named coil holds a coil key.
-- run_m counts along the whole strip, and position_m counts from the head of a coil.

CREATE TABLE about (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE models (id INTEGER PRIMARY KEY, time REAL, identity TEXT);
CREATE TABLE coils (key INTEGER PRIMARY KEY, id TEXT, totals TEXT, judgement TEXT);

CREATE TABLE frames (
    id INTEGER PRIMARY KEY, time REAL, camera INTEGER, number INTEGER, coil INTEGER,
    position_m REAL, run_m REAL, length_m REAL, rows INTEGER, columns INTEGER, edge_mm REAL,
    strip_px INTEGER, defect_px INTEGER, model INTEGER, origin TEXT,
    own_left INTEGER, own_right INTEGER
);
CREATE INDEX frames_by_time ON frames (time);
CREATE INDEX frames_by_run ON frames (run_m);

CREATE TABLE pictures (
    frame INTEGER PRIMARY KEY, pack INTEGER, start INTEGER, size INTEGER, exact INTEGER,
    readings TEXT
);

CREATE TABLE regions (
    frame INTEGER, defect INTEGER, type TEXT, severity INTEGER, confidence REAL,
    x INTEGER, y INTEGER, width INTEGER, height INTEGER, mask BLOB
);
CREATE INDEX regions_by_frame ON regions (frame);
CREATE INDEX regions_by_defect ON regions (defect);

CREATE TABLE defects (
    id INTEGER PRIMARY KEY, type TEXT, severity INTEGER, confidence REAL, critical INTEGER,
    coil INTEGER, side TEXT, position_m REAL, run_m REAL, across_mm REAL, length_mm REAL,
    width_mm REAL, area_mm2 REAL, strip_mm REAL, time REAL, segment INTEGER
);
CREATE INDEX defects_by_coil ON defects (coil);
CREATE INDEX defects_by_time ON defects (time);
CREATE INDEX critical_defects ON defects (time) WHERE critical;

CREATE TABLE close_ups (
    defect INTEGER PRIMARY KEY, width INTEGER, height INTEGER, outlines BLOB, jpeg BLOB
);

CREATE TABLE gaps (
    time REAL, camera INTEGER, coil INTEGER, position_m REAL, run_m REAL, length_m REAL, cause TEXT
);
CREATE INDEX gaps_by_end ON gaps (run_m + length_m);
CREATE INDEX gaps_by_coil ON gaps (coil);

CREATE TABLE readings (name TEXT, value, time REAL, quality TEXT, source TEXT);
CREATE INDEX readings_by_name ON readings (name, time);

CREATE TABLE alarms (time REAL, action TEXT, key TEXT, who TEXT, note TEXT, alarm TEXT);
CREATE INDEX alarms_by_key ON alarms (key, time);

CREATE TABLE actions (time REAL, who TEXT, action TEXT, detail TEXT);

CREATE TABLE moments (
    time REAL PRIMARY KEY, activity TEXT, area_percent REAL, has_gap INTEGER,
    speed_m_per_min REAL, frames_per_s REAL, coil INTEGER, inspected_m REAL, gap_m REAL,
    strip_mm2 REAL, defect_mm2 REAL, defects INTEGER, critical INTEGER, hits TEXT
) WITHOUT ROWID;

-- A segment is a subgroup. With these sums, a chart of weeks need not read every defect.
CREATE TABLE segments (
    coil INTEGER, segment INTEGER, side TEXT, time REAL, inspected_m REAL, strip_mm2 REAL,
    count INTEGER, area_mm2 REAL,
    PRIMARY KEY (coil, segment, side)
) WITHOUT ROWID;

CREATE TABLE tallies (
    coil INTEGER, segment INTEGER, side TEXT, type TEXT, severity INTEGER,
    count INTEGER, area_mm2 REAL,
    PRIMARY KEY (coil, segment, side, type, severity)
) WITHOUT ROWID;

CREATE TABLE samples (
    name TEXT, coil INTEGER, segment INTEGER, v0 REAL, v1 REAL, v2 REAL, v3 REAL, v4 REAL,
    PRIMARY KEY (name, coil, segment)
) WITHOUT ROWID;

CREATE TRIGGER defect_counted AFTER INSERT ON defects BEGIN
    INSERT INTO tallies VALUES (new.coil, new.segment, new.side, new.type, new.severity, 1, 0)
    ON CONFLICT DO UPDATE SET count = count + 1;
    INSERT INTO segments VALUES (new.coil, new.segment, new.side, new.time, 0, 0, 1, 0)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER defect_withdrawn AFTER DELETE ON defects BEGIN
    UPDATE tallies SET count = count - 1
    WHERE (coil, segment, side, type, severity)
        = (old.coil, old.segment, old.side, old.type, old.severity);
    UPDATE segments SET count = count - 1
    WHERE (coil, segment, side) = (old.coil, old.segment, old.side);
END;
