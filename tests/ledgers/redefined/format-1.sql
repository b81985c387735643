-- A ledger of format 1, after 0.1.0 sent sent.jsonl to the command target erp. It left out lines 2 and 4.
BEGIN TRANSACTION;
CREATE TABLE blocks (id INTEGER PRIMARY KEY, requests BLOB NOT NULL);
INSERT INTO blocks VALUES(1,X'28b52ffd60fc08451f00563cc443208da80d000c00200021031c0000820c01800d8153f3a24f24da4752b8867dd429724b340855b466213c6d75a5fb0d6831b43542b2fca6e18cc0daa9e182892b2d7e19b300b600ac00f44d3e40f8f9c6866b14acc8ed99ff26afa70614c0a8c86824e53a4bffac5e7eadadc83d2b874519442603e1f73966e5a759a482655919ad299e39ad9ecadc5314e085c04503c3c0038c0a2c3efdc47ddfeb60f1443fd1847169f4261b9e1814a972b8a4511b46de2a37cc891c2e857ebfe5363cb5945b7787b3969f666ce9fc34636ddfdfacad24db9166e5b028a24895c3a5503cb170d0268c4bd65b6e932b8fe138695999e6f62e21108544401510c21301efbd578e458f49869703162c6ece2786887c42a10f48286433228a1636a00b1b1082101cf647d286c04b06800b0a8dfd91b40e3a6c7ca775f5ead3602378c910704191d9f0d4bed3ba5a2220fc3e1f5952b3b62379c581ca78578db9cf5e7d99db65ed842dc994f1c9ab0fc3bc72fa5b7e9e9ef9c5754fe9290b2f19161714584c41e5f7aa7dcebebfa1b0e59eeefb5e278e3acfae1ef1a42201e1f749c89cd62ac2aef4b5fc34634f3180170d0c0302302e1cf4770d5bff56777e6ab167df0ecf29315bc6a42d2de8e79556a2e08000968bb58a7571dd7256cb71f2399428eefbfbe28e042320fcbeeff354e67bbeca087be557868d3c735abdf254e6724bea956331c37b8f49b9d584f1c82b07f1cc69d5f695a5997ff3946583a69f7871dd5ccd538fba50fc2cbb0ca112107e9f6391134120cf9c562d95f9ef8ed395fecc1dd69fbd724e47b4e98c74603a221250e8c3c18c7440444421920ecffc39d4d6f60d105e1330ad1b9c2e0ed550e241b78e08a4a1c4434b239ab94d0d219a8b83c27d9ca0983e34a3ad230299ac075529d9a4f7e19913e49614035c10c0429fe279dfe62e6e1993e2e9748a2b11d374373d735a35fa5bdacf5e39a66def3df37ddf7b6de392e6e4d51bdeba9b18ccfb2eefcc9fe2edbd6abdf27ddf7bcc673c3119cfb1ad6def2d1ea08585e5c260d67335efd0be9fb289f935898609c73c1b94ebcaae2bbb30d1061635578490b9329e39b7c94da8b128638c4144212490111909a8d8707002094a4dd20312604018441ec63a028490c0080d121823ec08b90926b08585c50119023bfa6745d25681260011d9b4a270f1ce5a3c343f3a4adae5768781674408b2ff23b591c23f533429e91a50c19595768b78e2d07a3c987f11b908e6c3d1ae724e50fd59d97141583a1ee3c0bb3578279f2898dcdac070d74378db65a9d044ee6742b7f548b2d6e4bb77e5dba4b7c686190329d4f2c9ee333a55675ce20b370036b794766a13ef34820a8931c0c38dc2cf63d1e333ff4968a9a87baad46d73af02');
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
INSERT INTO origins VALUES(1,'shopify','event','a.myshopify.com',0,NULL,'app.example/hooks','fulfillment_orders/order_routing_complete','fulfillment_orders',0,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(2,'shopify','event','a.myshopify.com',0,NULL,'app.example/hooks','tax_services/update','tax_services',0,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(3,'shopify','event','a.myshopify.com',0,NULL,'app.example/hooks','orders/edited','orders',0,'request','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(4,'github','event','a/b',0,NULL,'app.example/hooks','deployment.created',NULL,1,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(5,'github','event','a/b',0,NULL,'app.example/hooks','issue_comment.created',NULL,1,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(6,'github','event','a/b',0,NULL,'app.example/hooks','label.created',NULL,0,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(7,'paypal','event',NULL,0,NULL,'app.example/hooks','CUSTOMER.DISPUTE.CREATED','dispute',0,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(8,'square','event','M',0,'s-1','app.example/hooks','booking.created','booking',1,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(9,'adyen-platform','event',NULL,0,NULL,'app.example/hooks','balancePlatform.accountHolder.created',NULL,0,'request','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(10,'stripe','event',NULL,0,NULL,'app.example/hooks','v1.customer.created','customer',1,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
INSERT INTO origins VALUES(11,'unknown','event',NULL,0,NULL,'app.example/hooks',NULL,NULL,0,'request','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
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
INSERT INTO deliveries VALUES(1,1,'#3d21bc8729acd985',1773482400000000,'w-1','e-1',NULL,4405009199250856325,-4618584142049923799,X'456e3b7d70315ba0b37aeca3111bd1f6778508f04d35970b89be07fa4f8a6311',NULL,NULL,NULL,1773482400000000,NULL,1,NULL,1,0,1799068901760172);
INSERT INTO deliveries VALUES(1,2,'#3d21bc8729acd985',1773482401000000,'w-2','e-1',NULL,4405009199250856325,6949915301693332072,X'7b7262b4cf8fdd8e6afb008dfb8fa01c66358cb9ab095fd57b379f01f326f996',NULL,NULL,NULL,1773482401000000,NULL,2,NULL,1,1,1799068901760172);
INSERT INTO deliveries VALUES(2,3,'#d99f0192e8394c6e',1773482402000000,'w-3','e-2',NULL,-2765489915709272978,-6847656826817432597,X'5ad026ddf5c00c5ecbe179a633dd48cad498f60d5ab666822332f83bce19e9a9',NULL,NULL,NULL,1773482402000000,NULL,3,NULL,1,2,1799068901760172);
INSERT INTO deliveries VALUES(2,4,'#d99f0192e8394c6e',1773482403000000,'w-4','e-2',NULL,-2765489915709272978,-6929279028516921914,X'909e657f2b9fb62f529c15495e970b3b8da374514166a7da9b0ba08437267265',NULL,NULL,NULL,1773482403000000,NULL,4,NULL,1,3,1799068901760172);
INSERT INTO deliveries VALUES(3,5,'#34f69506dee582d1',1773482404000000,'w-5',NULL,NULL,-3395034241994706774,3816401590984999633,X'64bbe9f1260540129c800e63891322bbe4dac87881d81be2ca109e5589c40026',NULL,NULL,NULL,1773482404000000,NULL,5,NULL,1,4,1799068901760172);
INSERT INTO deliveries VALUES(4,6,'12',1773482405000000,NULL,'g-1',NULL,8797309664067016039,2765238382647712778,X'13fd1f5000f78247a636c0b3e7dcaa04b690e2f52297076ef754692f16ca5f36',NULL,NULL,NULL,1773482405000000,NULL,6,NULL,1,5,1799068901760172);
INSERT INTO deliveries VALUES(5,7,'14',1773482406000000,NULL,'g-2',NULL,-7380352412550920794,-7984447408699861094,X'1dca98d31eac88ee1ed302fb06bb4c15a4dbac3225aafbeab9e2a412570cb59d',NULL,NULL,NULL,1773482406000000,NULL,7,NULL,1,6,1799068901760172);
INSERT INTO deliveries VALUES(6,8,'#38b39c18a40a8a5b',1773482407000000,NULL,'g-3',NULL,4085780916600474203,-7852672958972312434,X'4383ad9a30dc47c2c656271d52685b6a13367cb8779103fea2e031451045678c',NULL,NULL,NULL,1773482407000000,NULL,8,NULL,1,7,1799068901760172);
INSERT INTO deliveries VALUES(7,9,'#b88554a5b034c7ce',1773482408000000,'t-1','WH-1',NULL,-5150617528225708082,6394947757963647332,X'c71605137ed7bbe8756e4e091c9c2f30174dcc2129e050e3c4343b9bd0b676de',NULL,NULL,NULL,1773482408000000,NULL,9,NULL,1,8,1799068901760172);
INSERT INTO deliveries VALUES(8,10,'b1:0',1773482409000000,NULL,'q-1',NULL,-2688095261862219296,3898542261681837621,X'68d1ff5646e2075303ba4f3a757ebb7074efc0395880c270ebb8572ac3d8dc1b',NULL,NULL,NULL,1773482409000000,NULL,10,NULL,1,9,1799068901760172);
INSERT INTO deliveries VALUES(9,11,'#0aca5cba85f44011',1773482410000000,NULL,NULL,1773482400000000,NULL,777535841855881233,X'95561b9fba56af751765c33724c3c8dadcc32850b54a9270a112129b63f19a9e',NULL,NULL,NULL,1773482410000000,NULL,11,NULL,1,10,1799068901760172);
INSERT INTO deliveries VALUES(10,12,'cus_1',1773482411000000,NULL,'evt_t1',NULL,-3470908988978327453,-1406159279781839678,X'466f6730585f86b98201c3413b79a9b8b0b6cf52158df596eb7fa3a47f14535c',NULL,NULL,NULL,1773482411000000,NULL,12,NULL,1,11,1799068901760172);
INSERT INTO deliveries VALUES(11,13,'#8b8d578dcedf6b8b',1773482412000000,NULL,NULL,NULL,NULL,-8390954264148612213,X'd09027ee612fdde5d1ee5adacf6e42b1bccf4b19832c0609f18ab847dc9501c3',NULL,NULL,NULL,1773482412000000,NULL,13,NULL,1,12,1799068901760172);
CREATE TABLE hashes (hash INTEGER NOT NULL, owner INTEGER NOT NULL, PRIMARY KEY (hash, owner)) WITHOUT ROWID;
INSERT INTO hashes VALUES(-7380352412550920794,7);
INSERT INTO hashes VALUES(-5150617528225708082,9);
INSERT INTO hashes VALUES(-3470908988978327453,12);
INSERT INTO hashes VALUES(-3395034241994706774,5);
INSERT INTO hashes VALUES(-2765489915709272978,3);
INSERT INTO hashes VALUES(-2765489915709272978,4);
INSERT INTO hashes VALUES(-2688095261862219296,10);
INSERT INTO hashes VALUES(4085780916600474203,8);
INSERT INTO hashes VALUES(4405009199250856325,1);
INSERT INTO hashes VALUES(4405009199250856325,2);
INSERT INTO hashes VALUES(8797309664067016039,6);
CREATE TABLE periods (start INTEGER PRIMARY KEY, deliveries INTEGER NOT NULL);
INSERT INTO periods VALUES(1773482190831616,13);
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
INSERT INTO targets VALUES(1,'erp',NULL);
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
INSERT INTO operations VALUES(1,1,'shopify live a.myshopify.com','fulfillment_orders/order_routing_complete:e-1',NULL,1,-7572003105887592462,3244421341483603138,'free',NULL,0,1773482400000000,1,1799068901760332,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901764523,NULL,NULL,0);
INSERT INTO operations VALUES(2,1,'shopify live a.myshopify.com','tax_services/update:e-2',NULL,3,4907536943576982013,3244421341483603138,'free',NULL,0,1773482402000000,3,1799068901760374,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901764609,NULL,NULL,0);
INSERT INTO operations VALUES(3,1,'shopify live a.myshopify.com','orders/edited:eefd0183aef0',NULL,5,9089258153981112802,3244421341483603138,'free',NULL,0,1773482404000000,5,1799068901760383,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901764617,NULL,NULL,0);
INSERT INTO operations VALUES(4,1,'github live a/b','deployment.created:12:g-1','12',6,7744782877683415439,3244421341483603138,'free',NULL,0,1773482405000000,6,1799068901760389,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901764623,NULL,NULL,0);
INSERT INTO operations VALUES(5,1,'github live a/b','issue_comment.created:14:g-2','14',7,7744782877683415441,3244421341483603138,'free',NULL,0,1773482406000000,7,1799068901760394,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901771466,NULL,NULL,0);
INSERT INTO operations VALUES(6,1,'github live a/b','label.created:g-3',NULL,8,681047893795032835,3244421341483603138,'free',NULL,0,1773482407000000,8,1799068901760399,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901774933,NULL,NULL,0);
INSERT INTO operations VALUES(7,1,'paypal live ','CUSTOMER.DISPUTE.CREATED:WH-1',NULL,9,-1906576300721641536,3244421341483603138,'free',NULL,0,1773482408000000,9,1799068901760403,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901774942,NULL,NULL,0);
INSERT INTO operations VALUES(8,1,'square live M','booking.created:b1%3A0:q-1','b1:0',10,-5647111743470129183,3244421341483603138,'free',NULL,0,1773482409000000,10,1799068901760408,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901786849,NULL,NULL,0);
INSERT INTO operations VALUES(9,1,'stripe live ','v1.customer.created:cus_1:evt_t1','cus_1',12,-1527102246891156866,3244421341483603138,'free',NULL,0,1773482411000000,12,1799068901760413,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901788284,NULL,NULL,0);
INSERT INTO operations VALUES(10,1,'unknown live ','16b9b9d76736',NULL,13,5713958692695555775,3244421341483603138,'free',NULL,0,1773482412000000,13,1799068901760418,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901788292,NULL,NULL,0);
INSERT INTO operations VALUES(11,1,'adyen-platform live ','balancePlatform.accountHolder.created:bef930601221',NULL,11,-2200807307444390245,3244421341483603138,'free',NULL,1773482400000000,1773482410000000,11,1799068901760423,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799068901794694,NULL,NULL,0);
CREATE TABLE carried (
  delivery INTEGER NOT NULL,
  target INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  folded INTEGER NOT NULL,
  PRIMARY KEY (delivery, target)
) WITHOUT ROWID;
INSERT INTO carried VALUES(1,1,1,0);
INSERT INTO carried VALUES(2,1,1,0);
INSERT INTO carried VALUES(3,1,2,0);
INSERT INTO carried VALUES(4,1,2,0);
INSERT INTO carried VALUES(5,1,3,0);
INSERT INTO carried VALUES(6,1,4,0);
INSERT INTO carried VALUES(7,1,5,0);
INSERT INTO carried VALUES(8,1,6,0);
INSERT INTO carried VALUES(9,1,7,0);
INSERT INTO carried VALUES(10,1,8,0);
INSERT INTO carried VALUES(11,1,11,0);
INSERT INTO carried VALUES(12,1,9,0);
INSERT INTO carried VALUES(13,1,10,0);
CREATE TABLE heeded (
  operation INTEGER NOT NULL,
  delivery INTEGER NOT NULL,
  answer TEXT NOT NULL,
  PRIMARY KEY (operation, delivery)
) WITHOUT ROWID;
CREATE TABLE claims (
  target INTEGER NOT NULL,
  lane INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  run INTEGER NOT NULL,
  PRIMARY KEY (target, lane)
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
INSERT INTO history VALUES(1,1,1799068901764523,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(1,2,1799068901771369,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(2,1,1799068901764609,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(2,2,1799068901774879,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(3,1,1799068901764617,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(3,2,1799068901774895,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(4,1,1799068901764623,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(4,2,1799068901786798,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(5,1,1799068901771466,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(5,2,1799068901802796,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(6,1,1799068901774933,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(6,2,1799068901788230,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(7,1,1799068901774942,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(7,2,1799068901788246,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(8,1,1799068901786849,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(8,2,1799068901794655,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(9,1,1799068901788284,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(9,2,1799068901805892,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(10,1,1799068901788292,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(10,2,1799068901805297,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(11,1,1799068901794694,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(11,2,1799068901803439,'ops@shop','result','succeeded','exit 0');
CREATE TABLE aliases (
  key TEXT NOT NULL,
  target INTEGER NOT NULL,
  scope TEXT NOT NULL,
  rules TEXT NOT NULL,
  operation INTEGER NOT NULL,
  PRIMARY KEY (key, target, scope, rules, operation)
) WITHOUT ROWID;
CREATE TABLE rulings (
  target INTEGER NOT NULL,
  rules TEXT NOT NULL,
  shared_keys TEXT NOT NULL,
  last_operation INTEGER NOT NULL,
  PRIMARY KEY (target, rules)
) WITHOUT ROWID;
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
PRAGMA user_version=1;
PRAGMA application_id=1212896076;
