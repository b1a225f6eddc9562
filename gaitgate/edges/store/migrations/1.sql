-- Times are Unix times. A column called `secret` is encrypted.

CREATE TABLE building (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    key_check BLOB NOT NULL,
    identity BLOB NOT NULL DEFAULT (randomblob(16)),  -- shared with its backups
    revision INTEGER NOT NULL DEFAULT 1,         -- counts changes to the directory
    erased_revision INTEGER NOT NULL DEFAULT 0,  -- the last one that removed someone
    unswept INTEGER NOT NULL DEFAULT 0,          -- erasures whose free space is not yet wiped
    lockdown INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE residents (
    name TEXT PRIMARY KEY,
    full_name TEXT NOT NULL,
    added REAL NOT NULL,
    consented REAL,
    revoked INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX residents_by_revision ON residents (revision);

CREATE TABLE phones (
    name TEXT PRIMARY KEY,
    resident TEXT NOT NULL REFERENCES residents ON DELETE CASCADE,
    secret BLOB NOT NULL,  -- signing key and beacons
    password_hash TEXT NOT NULL,
    rssi_offset REAL NOT NULL DEFAULT 0,
    revoked INTEGER NOT NULL DEFAULT 0,
    stolen INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    beacon_heard REAL,
    motion_heard REAL
) STRICT;
CREATE INDEX phones_by_resident ON phones (resident);

-- Keeps a beacon to one phone without showing it.
CREATE TABLE beacons (
    fingerprint BLOB PRIMARY KEY,
    phone TEXT NOT NULL REFERENCES phones ON DELETE CASCADE
) STRICT;
CREATE INDEX beacons_by_phone ON beacons (phone);

CREATE TABLE seen_walks (
    phone TEXT PRIMARY KEY REFERENCES phones ON DELETE CASCADE,
    secret BLOB NOT NULL
) STRICT;

CREATE TABLE permissions (
    resident TEXT NOT NULL REFERENCES residents ON DELETE CASCADE,
    gate TEXT NOT NULL,
    hours TEXT,  -- JSON spans, in minutes since Monday
    starts REAL,
    expires REAL,
    PRIMARY KEY (resident, gate)
) STRICT;

CREATE TABLE templates (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    resident TEXT NOT NULL REFERENCES residents ON DELETE CASCADE,
    model TEXT NOT NULL,
    source TEXT NOT NULL CHECK (source IN ('enrolled', 'confirmed')),
    label TEXT NOT NULL,
    seconds REAL NOT NULL,
    added REAL NOT NULL,
    secret BLOB NOT NULL
) STRICT;
CREATE INDEX templates_by_resident ON templates (resident);

CREATE TABLE logins (
    name TEXT PRIMARY KEY,
    password_hash TEXT NOT NULL
) STRICT;

-- The dashboard and the phone page. A column called `token` holds a keyed hash.
CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL CHECK (role IN ('admin', 'viewer')),
    password_hash TEXT NOT NULL
) STRICT;

CREATE TABLE sessions (
    token BLOB PRIMARY KEY,
    account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
    expires REAL NOT NULL
) STRICT;

CREATE TABLE invitations (
    phone TEXT PRIMARY KEY REFERENCES phones ON DELETE CASCADE,
    token BLOB NOT NULL UNIQUE,
    expires REAL NOT NULL
) STRICT;

CREATE TABLE pairings (
    phone TEXT PRIMARY KEY REFERENCES phones ON DELETE CASCADE,
    token BLOB NOT NULL UNIQUE,
    pin_hash TEXT NOT NULL,
    added REAL NOT NULL,
    wrong_pins INTEGER NOT NULL DEFAULT 0,  -- in a row
    locked_until REAL NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE passkeys (
    id BLOB PRIMARY KEY,
    phone TEXT NOT NULL REFERENCES pairings ON DELETE CASCADE,
    public_key BLOB NOT NULL,
    sign_count INTEGER NOT NULL,
    added REAL NOT NULL
) STRICT;
CREATE INDEX passkeys_by_phone ON passkeys (phone);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    wall REAL NOT NULL,
    kind TEXT NOT NULL,
    gate TEXT,
    resident TEXT,
    phone TEXT,
    actor TEXT,
    text TEXT NOT NULL,
    detail TEXT NOT NULL,  -- JSON
    link BLOB NOT NULL,
    seal BLOB NOT NULL
) STRICT;
CREATE INDEX audit_by_wall ON audit (wall);
CREATE INDEX audit_by_resident ON audit (resident) WHERE resident IS NOT NULL;
CREATE INDEX audit_refusals ON audit (resident, wall) WHERE kind = 'kept_shut';

-- Where the log starts and ends, so that neither end can be cut off unseen.
CREATE TABLE audit_ends (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    pruned_id INTEGER NOT NULL,
    pruned_link BLOB NOT NULL,
    last_id INTEGER NOT NULL,
    last_link BLOB NOT NULL,
    seal BLOB NOT NULL
) STRICT;

CREATE VIRTUAL TABLE audit_words USING fts5 (
    kind, gate, resident, phone, actor, text,
    content = audit, content_rowid = id, columnsize = 0, tokenize = "unicode61 tokenchars '-_'"
);
CREATE TRIGGER audit_added AFTER INSERT ON audit BEGIN
    INSERT INTO audit_words (rowid, kind, gate, resident, phone, actor, text)
    VALUES (new.id, new.kind, new.gate, new.resident, new.phone, new.actor, new.text);
END;
CREATE TRIGGER audit_removed AFTER DELETE ON audit BEGIN
    INSERT INTO audit_words (audit_words, rowid, kind, gate, resident, phone, actor, text)
    VALUES ('delete', old.id, old.kind, old.gate, old.resident, old.phone, old.actor, old.text);
END;
CREATE TRIGGER audit_changed AFTER UPDATE ON audit BEGIN
    INSERT INTO audit_words (audit_words, rowid, kind, gate, resident, phone, actor, text)
    VALUES ('delete', old.id, old.kind, old.gate, old.resident, old.phone, old.actor, old.text);
    INSERT INTO audit_words (rowid, kind, gate, resident, phone, actor, text)
    VALUES (new.id, new.kind, new.gate, new.resident, new.phone, new.actor, new.text);
END;

CREATE TABLE alerts (
    id INTEGER PRIMARY KEY REFERENCES audit ON DELETE CASCADE,
    acknowledgement INTEGER  -- the audit entry that holds the note
) STRICT;
CREATE INDEX alerts_open ON alerts (id) WHERE acknowledgement IS NULL;
