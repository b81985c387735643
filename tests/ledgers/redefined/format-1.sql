-- A ledger of format 1, after 0.1.0 sent sent.jsonl to the command target erp. It left out lines 2 and 4.
BEGIN TRANSACTION;
CREATE TABLE blocks (id INTEGER PRIMARY KEY, requests BLOB NOT NULL);
INSERT INTO blocks VALUES(1,X'28b52ffd60c509f52000763fcd44108fa80d00000008000058540570414123000045c9428cd59f48b487a470f1b5d649a89ce093aa68ed429ed1d45bc76af2a9da1a2159e6d0db2827221f205654c6639301bd00bf00b400978e0d0302362e1ff477a59f5202c2cf3d3c5ca360656e97fedbbc9e1a50600323a39994eb2cfd5af5f2eb6c656ead7258944d6432107e9f63567e9a4b2a589625692db9745a3d25dd5314e085c0a563c3c0830d0c2c3efdc47ddfeb60f1443f510563d3e85336ac6150a4ca6193466d9879ebdc302772d814fafd96dbb096956edd1dce597e9ab1a5f3d38cb37d7fb3b6926c47d22a87451145aa1c3685e2058b08ad82b1c97acb6d73e5311c372d4b6a6e6f130251a8048401216c1127a0d0878331e98c94884227202efd39d4cef67defbd722c7a5232bc1cb06071733e91a4e4130a7d4642241b1351b4b00161d880109cf8b03f9a96045e3800685c68ec8fa67530c2e33badab579f061bc10b87008d8bcc86b5ec3badab8502c2eff39135336b3b92571fa88c77d598fbecd597b95dce4ed89254323e79f56198574e7fcfcf9a4bbfb86e6d7acac20b4786c605164ba8fc5eb5cfd9f73714b6dcd37ddfebc451e7d935245ea85440f87d12a4d35a45d8957e969f66ec290630f9f549070bc73c9b0cd725af4b5e98c8038b9a2b42c85c1997ce6d73ebdfeace4f2df6ecdb614d9b982d63d29e16f4da9d76a2e08000968b7507ebe2baa7562dc7cde750a2b8efef8b4112a480f0fbbecf53d2b7f61d46d82bbf243672e9b47ae529e9734fea9563d1c37b8f29ddaa82f1c82b1f71e9b466fb4e93967ff3942584a69f7871dd5ccd9a1e75a1f879761e422b20fc3ec7222782402e9dd62c25fd77c7e94a5fcb1dd69fbd724e47b4e99880603aa2106ec864aacfe9e7f7aa7dead237974e6bf6a5a9f56f59497be5582ce9aca43da5c102e29a8069dde07471e8079410ba7544a00f281e6a32d1689bf6814473713270221732a88868465b470452b121b403ca363d118f3661ee4939c005012cf429d6eedbdcc52d63523c9d4e71256299ee34974e6b467f4ffbd92bc7b2edbd4bdff7bdcf3636696e5ebde1ad3b0d8379dfe52dfd29dedeabd62bdff7bdc77cc61a26e339b6b3edbd8504ccc8b05c18cc7aaee61ddaf74b9b1854a8b128638c3184192390911909c8c6709002098a06e70112604018409cc6410208820446601032c6083b02a3cd4c600b0b8b03540086c335d9cf3b7f04ce429d44927e6420d5d1bb15b95b858c0032229b4f343c61b3da9f34bf1c816a38dd61a81930822cf548079282216644624ac0a8be795de0158bb805780c43be9d1c58f22bf7f19dcbfe7f1623a0a2299179dd408319f1ee8c162c6191c7b8ad5580af4b505246923451b6f5747979526eef0ab56a6c31029f086411e4b308fec96991864e623601b0f197420c24dece08394861800c370a7f6f6bc3cf6122414a7dc7932cbb2d1055');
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
INSERT INTO origins VALUES(12,'sendgrid','event',NULL,0,NULL,'app.example/hooks','delivered',NULL,1,'event','exact','unsigned',NULL,NULL,0,1,0,NULL,0,NULL,'receiver','sent.jsonl',0);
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
INSERT INTO deliveries VALUES(1,1,'#3d21bc8729acd985',1773482400000000,'w-1','e-1',NULL,4405009199250856325,-4618584142049923799,X'456e3b7d70315ba0b37aeca3111bd1f6778508f04d35970b89be07fa4f8a6311',NULL,NULL,NULL,1773482400000000,NULL,1,NULL,1,0,1799070304874029);
INSERT INTO deliveries VALUES(1,2,'#3d21bc8729acd985',1773482401000000,'w-2','e-1',NULL,4405009199250856325,6949915301693332072,X'7b7262b4cf8fdd8e6afb008dfb8fa01c66358cb9ab095fd57b379f01f326f996',NULL,NULL,NULL,1773482401000000,NULL,2,NULL,1,1,1799070304874029);
INSERT INTO deliveries VALUES(2,3,'#d99f0192e8394c6e',1773482402000000,'w-3','e-2',NULL,-2765489915709272978,-6847656826817432597,X'5ad026ddf5c00c5ecbe179a633dd48cad498f60d5ab666822332f83bce19e9a9',NULL,NULL,NULL,1773482402000000,NULL,3,NULL,1,2,1799070304874029);
INSERT INTO deliveries VALUES(2,4,'#d99f0192e8394c6e',1773482403000000,'w-4','e-2',NULL,-2765489915709272978,-6929279028516921914,X'909e657f2b9fb62f529c15495e970b3b8da374514166a7da9b0ba08437267265',NULL,NULL,NULL,1773482403000000,NULL,4,NULL,1,3,1799070304874029);
INSERT INTO deliveries VALUES(3,5,'#34f69506dee582d1',1773482404000000,'w-5',NULL,NULL,-3395034241994706774,3816401590984999633,X'64bbe9f1260540129c800e63891322bbe4dac87881d81be2ca109e5589c40026',NULL,NULL,NULL,1773482404000000,NULL,5,NULL,1,4,1799070304874029);
INSERT INTO deliveries VALUES(4,6,'12',1773482405000000,NULL,'g-1',NULL,8797309664067016039,2765238382647712778,X'13fd1f5000f78247a636c0b3e7dcaa04b690e2f52297076ef754692f16ca5f36',NULL,NULL,NULL,1773482405000000,NULL,6,NULL,1,5,1799070304874029);
INSERT INTO deliveries VALUES(5,7,'14',1773482406000000,NULL,'g-2',NULL,-7380352412550920794,-7984447408699861094,X'1dca98d31eac88ee1ed302fb06bb4c15a4dbac3225aafbeab9e2a412570cb59d',NULL,NULL,NULL,1773482406000000,NULL,7,NULL,1,6,1799070304874029);
INSERT INTO deliveries VALUES(6,8,'#38b39c18a40a8a5b',1773482407000000,NULL,'g-3',NULL,4085780916600474203,-7852672958972312434,X'4383ad9a30dc47c2c656271d52685b6a13367cb8779103fea2e031451045678c',NULL,NULL,NULL,1773482407000000,NULL,8,NULL,1,7,1799070304874029);
INSERT INTO deliveries VALUES(7,9,'#b88554a5b034c7ce',1773482408000000,'t-1','WH-1',NULL,-5150617528225708082,6394947757963647332,X'c71605137ed7bbe8756e4e091c9c2f30174dcc2129e050e3c4343b9bd0b676de',NULL,NULL,NULL,1773482408000000,NULL,9,NULL,1,8,1799070304874029);
INSERT INTO deliveries VALUES(8,10,'b1:0',1773482409000000,NULL,'q-1',NULL,-2688095261862219296,3898542261681837621,X'68d1ff5646e2075303ba4f3a757ebb7074efc0395880c270ebb8572ac3d8dc1b',NULL,NULL,NULL,1773482409000000,NULL,10,NULL,1,9,1799070304874029);
INSERT INTO deliveries VALUES(9,11,'#0aca5cba85f44011',1773482410000000,NULL,NULL,1773482400000000,NULL,777535841855881233,X'95561b9fba56af751765c33724c3c8dadcc32850b54a9270a112129b63f19a9e',NULL,NULL,NULL,1773482410000000,NULL,11,NULL,1,10,1799070304874029);
INSERT INTO deliveries VALUES(10,12,'cus_1',1773482411000000,NULL,'evt_t1',NULL,-3470908988978327453,-1406159279781839678,X'466f6730585f86b98201c3413b79a9b8b0b6cf52158df596eb7fa3a47f14535c',NULL,NULL,NULL,1773482411000000,NULL,12,NULL,1,11,1799070304874029);
INSERT INTO deliveries VALUES(11,13,'#8b8d578dcedf6b8b',1773482412000000,NULL,NULL,NULL,NULL,-8390954264148612213,X'd09027ee612fdde5d1ee5adacf6e42b1bccf4b19832c0609f18ab847dc9501c3',NULL,NULL,NULL,1773482412000000,NULL,13,NULL,1,12,1799070304874029);
INSERT INTO deliveries VALUES(12,14,'m1',1773482413000000,NULL,'sg-1',NULL,2417519785417858210,1024535319691862102,X'526be8961787810a1360f87b5c9aceff4c7f808e4b7d7773f71e36a3b21665d7',NULL,NULL,NULL,1773482413000000,NULL,14,NULL,1,13,1799070304874029);
CREATE TABLE hashes (hash INTEGER NOT NULL, owner INTEGER NOT NULL, PRIMARY KEY (hash, owner)) WITHOUT ROWID;
INSERT INTO hashes VALUES(-7380352412550920794,7);
INSERT INTO hashes VALUES(-5150617528225708082,9);
INSERT INTO hashes VALUES(-3470908988978327453,12);
INSERT INTO hashes VALUES(-3395034241994706774,5);
INSERT INTO hashes VALUES(-2765489915709272978,3);
INSERT INTO hashes VALUES(-2765489915709272978,4);
INSERT INTO hashes VALUES(-2688095261862219296,10);
INSERT INTO hashes VALUES(2417519785417858210,14);
INSERT INTO hashes VALUES(4085780916600474203,8);
INSERT INTO hashes VALUES(4405009199250856325,1);
INSERT INTO hashes VALUES(4405009199250856325,2);
INSERT INTO hashes VALUES(8797309664067016039,6);
CREATE TABLE periods (start INTEGER PRIMARY KEY, deliveries INTEGER NOT NULL);
INSERT INTO periods VALUES(1773482190831616,14);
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
INSERT INTO operations VALUES(1,1,'shopify live a.myshopify.com','fulfillment_orders/order_routing_complete:e-1',NULL,1,-7572003105887592462,3244421341483603138,'free',NULL,0,1773482400000000,1,1799070304875141,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304879761,NULL,NULL,0);
INSERT INTO operations VALUES(2,1,'shopify live a.myshopify.com','tax_services/update:e-2',NULL,3,4907536943576982013,3244421341483603138,'free',NULL,0,1773482402000000,3,1799070304875194,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304879831,NULL,NULL,0);
INSERT INTO operations VALUES(3,1,'shopify live a.myshopify.com','orders/edited:eefd0183aef0',NULL,5,9089258153981112802,3244421341483603138,'free',NULL,0,1773482404000000,5,1799070304875203,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304879839,NULL,NULL,0);
INSERT INTO operations VALUES(4,1,'github live a/b','deployment.created:12:g-1','12',6,7744782877683415439,3244421341483603138,'free',NULL,0,1773482405000000,6,1799070304875209,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304879845,NULL,NULL,0);
INSERT INTO operations VALUES(5,1,'github live a/b','issue_comment.created:14:g-2','14',7,7744782877683415441,3244421341483603138,'free',NULL,0,1773482406000000,7,1799070304875214,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304885567,NULL,NULL,0);
INSERT INTO operations VALUES(6,1,'github live a/b','label.created:g-3',NULL,8,681047893795032835,3244421341483603138,'free',NULL,0,1773482407000000,8,1799070304875219,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304887348,NULL,NULL,0);
INSERT INTO operations VALUES(7,1,'paypal live ','CUSTOMER.DISPUTE.CREATED:WH-1',NULL,9,-1906576300721641536,3244421341483603138,'free',NULL,0,1773482408000000,9,1799070304875224,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304887356,NULL,NULL,0);
INSERT INTO operations VALUES(8,1,'square live M','booking.created:b1%3A0:q-1','b1:0',10,-5647111743470129183,3244421341483603138,'free',NULL,0,1773482409000000,10,1799070304875228,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304887362,NULL,NULL,0);
INSERT INTO operations VALUES(9,1,'stripe live ','v1.customer.created:cus_1:evt_t1','cus_1',12,-1527102246891156866,3244421341483603138,'free',NULL,0,1773482411000000,12,1799070304875234,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304890410,NULL,NULL,0);
INSERT INTO operations VALUES(10,1,'unknown live ','16b9b9d76736',NULL,13,5713958692695555775,3244421341483603138,'free',NULL,0,1773482412000000,13,1799070304875238,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304900392,NULL,NULL,0);
INSERT INTO operations VALUES(11,1,'sendgrid live ','delivered:m1:3e5d9b84723e','m1',14,7059604822297542830,3244421341483603138,'free',NULL,0,1773482413000000,14,1799070304875243,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304902812,NULL,NULL,0);
INSERT INTO operations VALUES(12,1,'adyen-platform live ','balancePlatform.accountHolder.created:bef930601221',NULL,11,-2200807307444390245,3244421341483603138,'free',NULL,1773482400000000,1773482410000000,11,1799070304875247,'succeeded','attempt',1,NULL,'exit 0',0,1,2,1799070304902821,NULL,NULL,0);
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
INSERT INTO carried VALUES(11,1,12,0);
INSERT INTO carried VALUES(12,1,9,0);
INSERT INTO carried VALUES(13,1,10,0);
INSERT INTO carried VALUES(14,1,11,0);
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
INSERT INTO history VALUES(1,1,1799070304879761,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(1,2,1799070304885481,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(2,1,1799070304879831,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(2,2,1799070304887299,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(3,1,1799070304879839,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(3,2,1799070304887284,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(4,1,1799070304879845,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(4,2,1799070304887306,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(5,1,1799070304885567,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(5,2,1799070304890372,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(6,1,1799070304887348,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(6,2,1799070304902752,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(7,1,1799070304887356,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(7,2,1799070304902767,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(8,1,1799070304887362,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(8,2,1799070304902778,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(9,1,1799070304890410,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(9,2,1799070304900357,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(10,1,1799070304900392,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(10,2,1799070304915240,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(11,1,1799070304902812,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(11,2,1799070304915256,'ops@shop','result','succeeded','exit 0');
INSERT INTO history VALUES(12,1,1799070304902821,'ops@shop','attempt','processing',NULL);
INSERT INTO history VALUES(12,2,1799070304918686,'ops@shop','result','succeeded','exit 0');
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
