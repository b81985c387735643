-- Format 1. Times are microseconds since 1970, UTC. Hashes are 64 bits, stored signed.

-- Requests, with credentials masked: zstd around length-prefixed postcard records.
CREATE TABLE blocks (id INTEGER PRIMARY KEY, requests BLOB NOT NULL);

-- What the deliveries that were stored together mostly have in common.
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
CREATE INDEX deliveries_by_subject ON deliveries (subject, modified);
CREATE INDEX deliveries_by_time ON deliveries (sorted_at);

-- Each delivery's signature_hash and change_hash. Unlike an index, it can be written in sorted order.
CREATE TABLE hashes (hash INTEGER NOT NULL, owner INTEGER NOT NULL, PRIMARY KEY (hash, owner)) WITHOUT ROWID;

-- How many deliveries sort into each period, so that numbering one need not count them all.
CREATE TABLE periods (start INTEGER PRIMARY KEY, deliveries INTEGER NOT NULL);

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

CREATE TABLE targets (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, paused_until INTEGER);

-- The receivers that a target with a name of its own has been sent to.
CREATE TABLE addresses (target INTEGER NOT NULL, receiver TEXT NOT NULL, PRIMARY KEY (target, receiver)) WITHOUT ROWID;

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
CREATE INDEX operations_queued ON operations (target, lane, modified, arrived, written) WHERE queued = 1;
CREATE INDEX operations_taken ON operations (target, lane, stream, queued, modified, arrived, written)
  WHERE ordering <> 'free' AND taken = 1;
CREATE INDEX operations_synced ON operations (target, lane, stream, modified, arrived, written)
  WHERE ordering = 'sync' AND queued = 1;
CREATE INDEX operations_with_status ON operations (target, lane, modified, arrived, written)
  WHERE status IS NOT NULL AND state <> 'ignored';
-- With IN, SQLite would build a temporary table for every write.
CREATE INDEX operations_for_a_person ON operations (target, state)
  WHERE state = 'uncertain' OR state = 'held' OR state = 'terminal_failed';

-- Which operation stands for a delivery at a target. folded: a rule put another change there.
CREATE TABLE carried (
  delivery INTEGER NOT NULL,
  target INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  folded INTEGER NOT NULL,
  PRIMARY KEY (delivery, target)
) WITHOUT ROWID;
CREATE INDEX carried_by_operation ON carried (operation);

-- The captured answers that have been applied to an operation.
CREATE TABLE heeded (
  operation INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  answer TEXT NOT NULL,
  PRIMARY KEY (operation, delivery)
) WITHOUT ROWID;

-- What is in flight. The key lets one operation of a resource go at a time.
CREATE TABLE claims (
  target INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (target, lane)
) WITHOUT ROWID;

-- Attempts and decisions. Rows are only ever added.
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

-- The keys that a set of rules gives to operations planned under other rules, and how far that
-- has been worked out. shared_keys: a JSON list of its templates that span resources.
CREATE TABLE aliases (
  key TEXT NOT NULL,
  target INTEGER NOT NULL,
  scope TEXT NOT NULL,
  rules TEXT NOT NULL,
  operation INTEGER NOT NULL,
  PRIMARY KEY (key, target, scope, rules, operation)
) WITHOUT ROWID;
CREATE INDEX aliases_by_operation ON aliases (operation);
CREATE TABLE rulings (
  target INTEGER NOT NULL,
  rules TEXT NOT NULL,
  shared_keys TEXT NOT NULL,
  last_operation INTEGER NOT NULL,
  PRIMARY KEY (target, rules)
) WITHOUT ROWID;

-- For people's own queries. Unlike the tables, it keeps its columns in later formats.
CREATE VIEW fingerprints AS
SELECT row_number() OVER (ORDER BY sorted_at, id) AS n, {received_at} AS received_at, provider,
  source, registration, receiver, delivery, event, topic,
  CASE WHEN subject_is_resource = 1 THEN subject END AS resource, body,
  {body_sha256} AS body_sha256, signature, secret, response_status
FROM deliveries JOIN origins USING (origin);
