-- Format 2: facts, which are only ever added, and a cache of what follows from them.

-- One row. Each transaction that writes counts up revision, so a plan can tell that it is out of date.
CREATE TABLE progress (facts INTEGER NOT NULL, revision INTEGER NOT NULL);
INSERT INTO progress VALUES (0, 0);

-- For a batch, a JSON list that identifies each element. Their subjects are listed in hashes.
ALTER TABLE deliveries ADD COLUMN elements TEXT;

-- The provider's own word for why it sent a request again.
ALTER TABLE origins ADD COLUMN retry_reason TEXT;

-- The addresses that a person has said to be other spellings of a target.
CREATE TABLE same_as (target INTEGER NOT NULL, receiver TEXT NOT NULL, PRIMARY KEY (target, receiver)) WITHOUT ROWID;

-- The runs that send to a target of this name, or last did. options is JSON, with no credential and no command.
CREATE TABLE senders (
  target TEXT NOT NULL,
  run INTEGER NOT NULL,
  at INTEGER NOT NULL,
  listens INTEGER NOT NULL,
  options TEXT NOT NULL,
  PRIMARY KEY (target, run)
) WITHOUT ROWID;

-- Each set of rules, as JSON without any command. It is NULL for rules that format 1 did not keep.
-- keyed_up_to: every delivery up to this one has its row in keys.
CREATE TABLE rules (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, json TEXT, keyed_up_to INTEGER NOT NULL);

-- The rules that each target was given. Its last ones hold.
CREATE TABLE rules_given (id INTEGER PRIMARY KEY, target INTEGER NOT NULL, rules INTEGER NOT NULL, at INTEGER NOT NULL);

-- Offers, attempts, results, effects and decisions. element is 0 outside a batch.
CREATE TABLE facts (
  delivery INTEGER NOT NULL,
  id INTEGER NOT NULL,
  element INTEGER NOT NULL,
  target INTEGER NOT NULL,
  at INTEGER NOT NULL,
  event TEXT NOT NULL,
  manner TEXT,
  run INTEGER,
  scope TEXT,
  name TEXT,
  note TEXT,
  actor TEXT,
  PRIMARY KEY (delivery, id)
) WITHOUT ROWID;

-- A cache that outlasts pruning: what a set of rules makes of a delivery.
CREATE TABLE keys (
  delivery INTEGER NOT NULL,
  element INTEGER NOT NULL,
  rules INTEGER NOT NULL,
  keyed TEXT NOT NULL,
  key TEXT,
  rule INTEGER,
  status TEXT,
  PRIMARY KEY (delivery, element, rules)
) WITHOUT ROWID;
CREATE INDEX keys_by_key ON keys (key, rules, delivery) WHERE key IS NOT NULL;

-- A cache of the decision. An operation's id is that of the first fact about its change.
CREATE TABLE conclusions (
  id INTEGER PRIMARY KEY,
  target INTEGER NOT NULL,
  scope TEXT NOT NULL,
  key TEXT NOT NULL,
  declared INTEGER NOT NULL,
  resource TEXT,
  topic TEXT,
  status TEXT,
  delivery INTEGER NOT NULL,
  element INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  modified INTEGER NOT NULL,
  arrived INTEGER NOT NULL,
  written INTEGER NOT NULL,
  planned_at INTEGER NOT NULL,
  withholds INTEGER NOT NULL,
  state TEXT NOT NULL,
  reason TEXT,
  detail TEXT,
  taken TEXT,
  release TEXT,
  released_by INTEGER,
  claimed_by INTEGER,
  attempts INTEGER NOT NULL,
  sent_at INTEGER,
  external_id TEXT,
  awaited INTEGER NOT NULL,
  not_before INTEGER,
  queued INTEGER NOT NULL
);
CREATE INDEX conclusions_by_key ON conclusions (key);
CREATE INDEX conclusions_by_resource ON conclusions (resource, target, modified, arrived, written);
CREATE INDEX conclusions_queued ON conclusions (target, lane, modified, arrived, written) WHERE queued = 1;
CREATE INDEX conclusions_batched ON conclusions (delivery) WHERE element > 0;
CREATE INDEX conclusions_claimed ON conclusions (target, lane) WHERE claimed_by IS NOT NULL;
CREATE INDEX conclusions_withholding ON conclusions (target) WHERE withholds = 1;
CREATE INDEX conclusions_released ON conclusions (released_by) WHERE released_by IS NOT NULL;
-- With IN, SQLite would build a temporary table for every write.
CREATE INDEX conclusions_for_a_person ON conclusions (target, state, reason, queued)
  WHERE state = 'uncertain' OR state = 'held' OR state = 'terminal_failed';
CREATE INDEX conclusions_failing ON conclusions (target) WHERE queued = 1 AND attempts >= 5;

-- The requests that listen refused for their signature, by the hour since 1970.
CREATE TABLE refusals (
  route TEXT NOT NULL,
  provider TEXT NOT NULL,
  hour INTEGER NOT NULL,
  requests INTEGER NOT NULL,
  first_at INTEGER NOT NULL,
  last_at INTEGER NOT NULL,
  PRIMARY KEY (route, provider, hour)
) WITHOUT ROWID;

-- Empty, but for the moment in which listen tries whether a full disk has room again.
CREATE TABLE ballast (bytes BLOB NOT NULL);
