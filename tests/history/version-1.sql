-- A store as version 1 writes it. Every later version must open it whole, so this file never changes.
PRAGMA auto_vacuum = FULL;
PRAGMA user_version = 1;
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, started REAL NOT NULL, origin TEXT NOT NULL, request TEXT NOT NULL);
CREATE TABLE calls (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, place INTEGER NOT NULL, parent INTEGER,
    name TEXT NOT NULL, role TEXT NOT NULL, ending TEXT NOT NULL, code INTEGER NOT NULL, message TEXT NOT NULL,
    seconds REAL NOT NULL, tokens_sent INTEGER, tokens_received INTEGER,
    input TEXT NOT NULL, streams TEXT NOT NULL, output BLOB NOT NULL,
    PRIMARY KEY (run, place)
);
CREATE TABLE forms (tool TEXT PRIMARY KEY, request TEXT NOT NULL);
INSERT INTO runs VALUES (7, 1798200000.5, 'window', '{"source": "/tools/tool.gpt", "folder": "/tools", "tool": "Greet",
    "input": "{\"who\":\"Ada\"}", "variables": {"A": "1"}, "workspace": "/w", "timeout": 9.0, "defaultModel": "tiny",
    "gaps": [["argument", "token"]]}');
INSERT INTO calls VALUES
    (7, 0, NULL, 'Greet', 'RUN', 'TIMED_OUT', 0, 'too slow', 9.0, NULL, NULL, '{"who":"Ada"}', '[[0,2],[1,1]]', X'486921'),
    (7, 1, 0, 'tiny', 'MODEL', 'EXITED', 0, '', 0.25, 12, 3, '[user] Ada', '[]', X'');
INSERT INTO forms SELECT '["/tools/tool.gpt", "greet"]', request FROM runs;
