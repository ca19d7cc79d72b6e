-- A store as version 1 of the schema has it. Every later release must open it, so it never changes.
CREATE TABLE bunraku_schema (version TEXT NOT NULL);
INSERT INTO bunraku_schema VALUES ('1');
CREATE TABLE nodes (certname TEXT PRIMARY KEY, last_seen TEXT NOT NULL, deactivated TEXT, expired TEXT,
  facts_environment TEXT, facts_timestamp TEXT, catalog_environment TEXT, catalog_timestamp TEXT, latest_report TEXT);
INSERT INTO nodes VALUES ('web', '2026-01-01T00:00:00.000Z', NULL, NULL, 'production', '2026-01-01T00:00:00.000Z',
  'production', '2026-01-01T00:00:00.000Z', '{"status":"changed","hash":"0a"}');
CREATE TABLE facts (certname TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (certname, name));
CREATE INDEX facts_by_name ON facts (name);
INSERT INTO facts VALUES ('web', 'cpus', '4');
CREATE TABLE resources (certname TEXT NOT NULL, digest TEXT NOT NULL, type TEXT NOT NULL, title TEXT NOT NULL,
  exported TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (certname, digest));
CREATE INDEX resources_by_type ON resources (type, exported);
INSERT INTO resources VALUES ('web', '0b', 'Host', 'web', 'true',
  '{"type":"Host","title":"web","exported":true,"tags":["host"],"file":null,"line":1,"parameters":{"ip":"192.0.2.1"}}');
CREATE TABLE reports (certname TEXT NOT NULL, hash TEXT NOT NULL, receive_time TEXT NOT NULL, data TEXT NOT NULL,
  PRIMARY KEY (certname, hash));
CREATE INDEX reports_by_time ON reports (receive_time);
INSERT INTO reports VALUES ('web', '0a', '2026-01-01T00:00:00.000Z', '{"status":"changed","logs":[],"metrics":[]}');
