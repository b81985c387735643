-- The tables that every format has. Times are microseconds since 1970, UTC. Hashes are 64 bits, stored signed.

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

-- For people's own queries. Unlike the tables, it keeps its columns in later formats.
CREATE VIEW fingerprints AS
SELECT row_number() OVER (ORDER BY sorted_at, id) AS n, {received_at} AS received_at, provider,
  source, registration, receiver, delivery, event, topic,
  CASE WHEN subject_is_resource = 1 THEN subject END AS resource, body,
  {body_sha256} AS body_sha256, signature, secret, response_status
FROM deliveries JOIN origins USING (origin);
