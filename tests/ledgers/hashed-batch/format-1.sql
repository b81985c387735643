-- A ledger of format 1, after 0.1.0 applied the batch in sent.jsonl to local with --key '{body_sha256}'.
PRAGMA application_id = 1212896076;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE addresses (target INTEGER NOT NULL, receiver TEXT NOT NULL, PRIMARY KEY (target, receiver)) WITHOUT ROWID;
CREATE TABLE aliases (
  key TEXT NOT NULL,
  target INTEGER NOT NULL,
  scope TEXT NOT NULL,
  rules TEXT NOT NULL,
  operation INTEGER NOT NULL,
  PRIMARY KEY (key, target, scope, rules, operation)
) WITHOUT ROWID;
CREATE TABLE blocks (id INTEGER PRIMARY KEY, requests BLOB NOT NULL);
INSERT INTO "blocks" VALUES(1,X'28B52FFD603200450600828C2C28208D380700CCE34C4AF625A105B96CCAD5AA058396070496A2BD1C4368970785EC01521623DCDF018C31441A0745A37EBD2E3CD51AA8B57C7D7CF5287D9C2ADA1A4783BC3550A3766AF9FAA9A26D6281A960000D46432060F1784822051282C90432E36BFAB8521445D1AF877EB2DA8ABB305B0D4F702D5F290EEE8B14C70B1742720A92A9C32379FB5916CEF93E2524D7F22DD9A0D20BB3F544B6388733BE883BF3FAF34074765B0352E50081C118E30407008002100094EB08DEA0DDD7E982DB6E7506');
CREATE TABLE carried (
  delivery INTEGER NOT NULL,
  target INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  folded INTEGER NOT NULL,
  PRIMARY KEY (delivery, target)
) WITHOUT ROWID;
INSERT INTO "carried" VALUES(1,1,1,0);
CREATE TABLE claims (
  target INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (target, lane)
) WITHOUT ROWID;
CREATE TABLE deliveries (
  origin INTEGER NOT NULL,
  id INTEGER PRIMARY KEY,
  subject TEXT NOT NULL,
  sorted_at INTEGER NOT NULL,
  delivery TEXT,
  event TEXT,
  modified INTEGER,
  change_hash INTEGER,
  content INTEGER NOT NULL,
  body_sha256 BLOB,
  signature_hash INTEGER,
  payment_order TEXT,
  payment_amount TEXT,
  received_at INTEGER,
  duration INTEGER,
  line INTEGER,
  record INTEGER,
  block INTEGER,
  slot INTEGER,
  stored_at INTEGER NOT NULL
);
INSERT INTO "deliveries" VALUES(1,1,'m1',1773482400000000,NULL,'e1',NULL,-1621620682074390088,7892450624226145230,X'781755EA5243B4842F26F218A6B9A56C3CE47CE2A00FB133D72FF4643E9B42FA',-6119581801897157475,NULL,NULL,1773482400000000,NULL,1,NULL,1,0,1799102674120428);
CREATE TABLE hashes (hash INTEGER NOT NULL, owner INTEGER NOT NULL, PRIMARY KEY (hash, owner)) WITHOUT ROWID;
INSERT INTO "hashes" VALUES(-6119581801897157475,1);
INSERT INTO "hashes" VALUES(-1621620682074390088,1);
CREATE TABLE heeded (
  operation INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  answer TEXT NOT NULL,
  PRIMARY KEY (operation, delivery)
) WITHOUT ROWID;
CREATE TABLE history (
  operation INTEGER NOT NULL,
  step INTEGER NOT NULL,
  at INTEGER NOT NULL,
  actor TEXT NOT NULL,
  event TEXT NOT NULL,
  state TEXT NOT NULL,
  note TEXT,
  PRIMARY KEY (operation, step)
) WITHOUT ROWID;
INSERT INTO "history" VALUES(1,1,1799102674121035,'root@vm','attempt','processing',NULL);
INSERT INTO "history" VALUES(1,2,1799102674121146,'root@vm','result','accepted','applied to the ledger');
CREATE TABLE operations (
  id INTEGER PRIMARY KEY,
  target INTEGER NOT NULL,
  scope TEXT NOT NULL,
  key TEXT NOT NULL,
  resource TEXT,
  delivery INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  stream INTEGER NOT NULL,
  ordering TEXT NOT NULL,
  status TEXT,
  modified INTEGER NOT NULL,
  arrived INTEGER NOT NULL,
  written INTEGER NOT NULL,
  planned_at INTEGER NOT NULL,
  state TEXT NOT NULL,
  reason TEXT,
  taken INTEGER NOT NULL,
  released_by INTEGER,
  detail TEXT,
  decided INTEGER NOT NULL,
  attempts INTEGER NOT NULL,
  steps INTEGER NOT NULL,
  sent_at INTEGER,
  not_before INTEGER,
  external_id TEXT,
  queued INTEGER NOT NULL,
  UNIQUE (key, target, scope)
);
INSERT INTO "operations" VALUES(1,1,'sendgrid live ','781755ea5243b4842f26f218a6b9a56c3ce47ce2a00fb133d72ff4643e9b42fa','m1',1,7059604822297542830,3244421341483603138,'free',NULL,0,1773482400000000,1,1799102674120744,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1799102674121035,NULL,NULL,0);
CREATE TABLE origins (
  origin INTEGER PRIMARY KEY,
  provider TEXT NOT NULL,
  role TEXT NOT NULL,
  source TEXT,
  test INTEGER NOT NULL,
  registration TEXT,
  receiver TEXT NOT NULL,
  topic TEXT,
  kind TEXT,
  subject_is_resource INTEGER NOT NULL,
  sameness TEXT NOT NULL,
  body TEXT NOT NULL,
  signature TEXT NOT NULL,
  secret TEXT,
  cause TEXT,
  marked_retry INTEGER NOT NULL,
  resolution INTEGER,
  at_end INTEGER,
  response_status INTEGER,
  retry_after INTEGER NOT NULL,
  failure TEXT,
  witness TEXT NOT NULL,
  file TEXT NOT NULL,
  ambiguous INTEGER NOT NULL
);
INSERT INTO "origins" VALUES(1,'sendgrid','event',NULL,0,NULL,'erp.example.com/hooks','delivered',NULL,1,'event','exact','unchecked',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
CREATE TABLE periods (start INTEGER PRIMARY KEY, deliveries INTEGER NOT NULL);
INSERT INTO "periods" VALUES(1773482190831616,1);
CREATE TABLE registrations (
  provider TEXT NOT NULL,
  source TEXT NOT NULL,
  id TEXT NOT NULL,
  name TEXT,
  url TEXT NOT NULL,
  topics TEXT NOT NULL,
  active INTEGER,
  scope TEXT NOT NULL,
  narrowing TEXT,
  failures INTEGER,
  file TEXT NOT NULL,
  PRIMARY KEY (provider, source, id)
) WITHOUT ROWID;
CREATE TABLE rulings (
  target INTEGER NOT NULL,
  rules TEXT NOT NULL,
  shared_keys TEXT NOT NULL,
  last_operation INTEGER NOT NULL,
  PRIMARY KEY (target, rules)
) WITHOUT ROWID;
INSERT INTO "rulings" VALUES(1,'b9c14b6e834a866f','["{body_sha256}"]',1);
CREATE TABLE targets (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, paused_until INTEGER);
INSERT INTO "targets" VALUES(1,'local',NULL);
CREATE INDEX deliveries_by_subject ON deliveries (subject, modified);
CREATE INDEX deliveries_by_time ON deliveries (sorted_at);
CREATE INDEX operations_queued ON operations (target, lane, modified, arrived, written) WHERE queued = 1;
CREATE INDEX operations_taken ON operations (target, lane, stream, queued, modified, arrived, written)
  WHERE ordering <> 'free' AND taken = 1;
CREATE INDEX operations_synced ON operations (target, lane, stream, modified, arrived, written)
  WHERE ordering = 'sync' AND queued = 1;
CREATE INDEX operations_with_status ON operations (target, lane, modified, arrived, written)
  WHERE status IS NOT NULL AND state <> 'ignored';
CREATE INDEX operations_for_a_person ON operations (target, state)
  WHERE state = 'uncertain' OR state = 'held' OR state = 'terminal_failed';
CREATE INDEX carried_by_operation ON carried (operation);
CREATE INDEX aliases_by_operation ON aliases (operation);
CREATE VIEW fingerprints AS
SELECT row_number() OVER (ORDER BY sorted_at, id) AS n, strftime('%Y-%m-%dT%H:%M:%fZ', received_at / 1e6, 'unixepoch') AS received_at, provider,
  source, registration, receiver, delivery, event, topic,
  CASE WHEN subject_is_resource = 1 THEN subject END AS resource, body,
  nullif(lower(hex(body_sha256)), '') AS body_sha256, signature, secret, response_status
FROM deliveries JOIN origins USING (origin);
COMMIT;
