-- What version 2 of the schema adds to version_1.sql. Every later release must open both, so they never change.
INSERT INTO bunraku_schema VALUES ('2');
CREATE TABLE whole_parameters (certname TEXT NOT NULL, type TEXT NOT NULL, title TEXT NOT NULL, data TEXT NOT NULL,
  PRIMARY KEY (certname, type, title));
INSERT INTO whole_parameters VALUES ('web', 'Host', 'web', '{"comment":{"__ptype":"Sensitive","__pvalue":"hush"}}');
CREATE TABLE attendance (attended TEXT NOT NULL);
INSERT INTO attendance VALUES ('2026-01-02T00:00:00.000Z');
INSERT INTO nodes VALUES ('db', '2026-01-01T00:00:09.000Z', NULL, NULL, NULL, NULL, NULL, NULL,
  '{"status":"failed","hash":"1a"}');
INSERT INTO reports VALUES ('db', '1a', '2026-01-01T00:00:09.000Z',
  '{"environment":"test","status":"failed","noop":false,"cached_catalog_status":"not_used",
    "configuration_version":"7","start_time":"2026-01-01T00:00:01.000Z","end_time":"2026-01-01T00:00:08.000Z",
    "logs":[{"level":"err","message":"It broke"}],"metrics":[{"category":"time","name":"total","value":7.0}],
    "resource_statuses":[{"title":"migrate","resource_type":"Exec","file":"/db.pp","line":4,"skipped":false,
      "containment_path":["Stage[main]","Db","Exec[migrate]"],"time":"2026-01-01T00:00:02.000Z",
      "events":[{"status":"failure","property":"returns","previous_value":"notrun","desired_value":["0"],
        "message":"It broke","time":"2026-01-01T00:00:03.000Z"}]}]}');
INSERT INTO nodes VALUES ('old', '2025-12-01T00:00:00.000Z', '2025-12-24T00:00:00.000Z', NULL, 'production',
  '2025-12-01T00:00:00.000Z', NULL, NULL,
  '{"status":"unchanged","hash":"2a","environment":"production","end_time":"2025-12-01T00:00:05.000Z"}');
INSERT INTO facts VALUES ('old', 'os', '{"family":"Debian"}');
