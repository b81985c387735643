-- A ledger of format 1, after `hooksleuth replay fixtures/shipped-twice`.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE blocks (id INTEGER PRIMARY KEY, requests BLOB NOT NULL);
INSERT INTO blocks VALUES(1,X'28b52ffd60df253530008a60741341206fdca14d170020082008200820085cf0128434da4f4d2423a1a5469291a490da71c57fe33b304c2daaffd667f1edee8aac88c8b69f01661117526ee0d0cf15052e01220121019442493c4537baf22612e93bf92985d66ad12eba51709bdfa414dae191a11b5d71d193248a530a2d895f597afec9916eb44499db2c29a5e62bb31bed1ff52060c5850402000594070518107090804184060b104c0e18d098b51de339f7acd6ced7ae5e37733cc3196777c6d8854d6545faf303fd057b615381230b9da0130606743a4b1893e7249e209539ca10ca80ea883a9d4c5575c490aa09c951e8c39328738ba5cf638afecc784ea27ee93bba37771f5116d277f2f36ffc9fef959e93a8efa998fef7381faa60421591f8cb104bfc9fb9f9078ee3f6e3ea5331456f8a1f43c15a30ab2c3db9d1c91f9a2031bf579afecf20b1966ab1d6f29cf461f831ff874cd1972e15d2971e014efc9fb24ad3ff9e157e6ef1e0186e95b78ca4b7acad1c4dd393f0f1686c0cb8b8103022f76e18b67fd5f1aa8cc4a33a24d792be83dff37c831b9caf1505f247d6b6d8deea9c31d7e9def90be3b4ce694c63ed6be670a7f9ade5f768421aa2a729694e3e7b9a68732a672a5122a1af125d9ace8811cf6f43c83d558b9ab8b81819e930422d90d202c1a705c2531688f8cb90ca98b240402c10bad1ce935e07fa927ad86869123f90442934d7edda4dab9fab566cad60d70c4ba4eebfeeeb3f247973774ae930624d71a34e94426db5402e990fdd28ca54520a35ffb8fd87c346cbd09b1fc98b1f482914b3606b2dd582eba51b258d1f893242c50f243d06dde8cafc38a550d37bd2f4483c124b376a4965e9c9def7387e5e49292334fcdc6281f4e1374b14a71b05bf1d7a4aa1990d520addfd4237eac32d92cc92fc3aea61a325f103c18f0ba24f82939afa7aa2b144fa6371dee074a43637ca7c88461058ddb29a42d79dbbee35d78e6bedb1cc356e677db18b5d5bdbfa933d93fa16bf2e22584e4c189cf1829f37ba321f4d48a895340ceff6aba43f25f1d310f7a2e8acdf17676cb3cfb25db1efb86b73be5e9d86edab75172d65757f9a5844636946e0376d917d963e06a32182e191c2991e3dc2d365848d189b0f375f1bbe6ed9bdeff4fd3b2466e93f127c451f7edc8f9e707bee45d13dee7b5f3b6b9ac7f6e61e67da6a176f0cbbf2eeb269738218ce7303e391fe22e299fc446e4e938c06e3fc6cdc210f88390dccc16131a78982d0b777367775ef6ee3ce7117bed85a6e6b5bab3bbbd7a62cefb67412319993ea963967d56a95aa1d183ea9223ec4892c7775cc6afc284d4c42091b9645cf3696b96c73d86a1dd61d87af9db18e35e6b90babd946f55dbc7ea194411dcee466580dabcda83b3eca1c826175328598a82f8226978d70f23d12196f57ddaab59685de9adb97d3b7729ceb59bfbde315cbf0e532a6f9e535038340298df3c20177e8f5c9b432208e91c6447a843618a8939f21da09d5f1f13a46135a625f557398e570d733ad56ac6bcf586bbe5ef9ca7673abe143b53342a39d12b1ec3f4c67c4015dc012ec1c1ba24dffce0fefbc19182fa501fa38124468bbd5ba55eb4d0f8ee1e75545bebaab7358c57a671c57b1be2fcdd59afbed6ad6f5555ec80d1587a73c51e75ccef01e7bbace7a37a0401b2d929c9567a441b5f1321d3264a4235270ee71d698ee5aee57ad35775cad58e73ce375fb7b4bb7871a1b648a5cad44185a7ba8a15c012246204502092490600211391b033043999138071248522889301c018630104290122248c88443c1818243b060f96e8f1f739f7aca2c89b42772f05b884500e2142f25274ccf5dca12e38d16fc1dacaf6bb26270f87d43e84b17132daacc6a2fa6072f6587f3cd5a0b885ff60da1e7e6a0c7a64435dc648323c4d4aecc3099235c76784030f912f20671a8631a03f03f55bcc19054ca6e4d8be913197ba929f8617aea52f6186f3404021ab0af683264fcbe16990180788b5cd8e45f407c4a57b8b27d19f903b3b2136696ae9bcc1878c8c5ff7d63a0ba7a97b92557fb844f25ec1c921e66619c5d500c84c1999eddb6db685f5c4f370137319fb971967ae57da7d15a880614f153e3bd2e4fa36ca569b7953282a8d4abbdb588bc4414d95805');
CREATE TABLE deliveries (
  id INTEGER PRIMARY KEY,
  subject TEXT NOT NULL,
  sorted_at INTEGER NOT NULL,
  provider TEXT NOT NULL,
  role TEXT NOT NULL,
  source TEXT,
  test INTEGER NOT NULL,
  registration TEXT,
  receiver TEXT NOT NULL,
  delivery TEXT,
  event TEXT,
  topic TEXT,
  kind TEXT,
  resource TEXT,
  modified INTEGER,
  sameness TEXT NOT NULL,
  change_hash INTEGER,
  content INTEGER NOT NULL,
  body TEXT NOT NULL,
  body_sha256 BLOB,
  signature TEXT NOT NULL,
  secret TEXT,
  cause TEXT,
  signature_hash INTEGER,
  marked_retry INTEGER NOT NULL,
  payment_order TEXT,
  payment_amount TEXT,
  received_at INTEGER,
  resolution INTEGER,
  at_end INTEGER,
  response_status INTEGER,
  retry_after INTEGER NOT NULL,
  duration INTEGER,
  failure TEXT,
  witness TEXT NOT NULL,
  file TEXT NOT NULL,
  line INTEGER,
  record INTEGER,
  ambiguous INTEGER NOT NULL,
  block INTEGER,
  slot INTEGER,
  stored_at INTEGER NOT NULL
);
INSERT INTO deliveries VALUES(1,'18450',1799053925000000,'woocommerce','event','https://shop.example.com/',0,'1','erp.example.com/hooks/woo','735a1b838cb5240f0ef008d55c7d1176',NULL,'order.updated','order','18450',1799053925000000,'snapshot',NULL,9006809168170316953,'exact',X'c1e0423fdb099beb2b463ed0fffa65d70aece4c34616c7aec5530c548f27b1f3','unchecked',NULL,NULL,6221612790880878661,0,NULL,NULL,1799053925000000,1,1,200,0,43170,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',1,NULL,0,1,0,1798893501843812);
INSERT INTO deliveries VALUES(2,'18451',1799055442000000,'woocommerce','event','https://shop.example.com/',0,'2','erp.example.com/hooks/woo','c6f3b50e63676bd9b74efd6fb35561ea',NULL,'order.updated','order','18451',1799055442000000,'snapshot',NULL,1920691029283878428,'exact',X'a4a8cdf8fe5629f31a146ca33c86e612e66243be46dfb2bda48a5c3ef8fb4dcb','unchecked',NULL,NULL,7153987922937160190,0,NULL,NULL,1799055442000000,1,1,200,0,46340,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',47,NULL,0,1,1,1798893501843812);
INSERT INTO deliveries VALUES(3,'18451',1799055442000000,'woocommerce','event','https://shop.example.com/',0,'1','erp.example.com/hooks/woo','228a09a9ab113234bbd3afaa0f51fd26',NULL,'order.updated','order','18451',1799055442000000,'snapshot',NULL,1920691029283878428,'exact',X'a4a8cdf8fe5629f31a146ca33c86e612e66243be46dfb2bda48a5c3ef8fb4dcb','unchecked',NULL,NULL,7204813846726241352,0,NULL,NULL,1799055442000000,1,1,200,0,49510,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',93,NULL,0,1,2,1798893501843812);
INSERT INTO deliveries VALUES(4,'18452',1799055825000000,'woocommerce','event','https://shop.example.com/',0,'2','erp.example.com/hooks/woo','5fa5477a3291683ecaa7e995a4aad3ed',NULL,'order.updated','order','18452',1799055825000000,'snapshot',NULL,-4953034870013644621,'exact',X'28ec01852af0f1ec9755684611afc6e0706e94401bc47cc8171551fc397b6b37','unchecked',NULL,NULL,4426984862749398806,0,NULL,NULL,1799055825000000,1,1,200,0,52680,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',139,NULL,0,1,3,1798893501843812);
INSERT INTO deliveries VALUES(5,'18452',1799055825000000,'woocommerce','event','https://shop.example.com/',0,'1','erp.example.com/hooks/woo','f92a79f40eba4bfe30a88e513532ae1f',NULL,'order.updated','order','18452',1799055825000000,'snapshot',NULL,-4953034870013644621,'exact',X'28ec01852af0f1ec9755684611afc6e0706e94401bc47cc8171551fc397b6b37','unchecked',NULL,NULL,-1259445577362877940,0,NULL,NULL,1799055825000000,1,1,200,0,55850,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',185,NULL,0,1,4,1798893501843812);
INSERT INTO deliveries VALUES(6,'18452',1799056087000000,'woocommerce','event','https://shop.example.com/',0,'2','erp.example.com/hooks/woo','6a9a4727265ab9c57e66cf050d6d5a06',NULL,'order.updated','order','18452',1799056087000000,'snapshot',NULL,1755578120746095035,'exact',X'4a7ab99820a42da5957f0a4e540ab6386b6137a0e46256f809a6153cfb3326c9','unchecked',NULL,NULL,-751602786633709028,0,NULL,NULL,1799056087000000,1,1,200,0,59020,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',231,NULL,0,1,5,1798893501843812);
INSERT INTO deliveries VALUES(7,'18452',1799056087000000,'woocommerce','event','https://shop.example.com/',0,'1','erp.example.com/hooks/woo','22ea0c8ccd700bf50004d59d67653ecc',NULL,'order.updated','order','18452',1799056087000000,'snapshot',NULL,1755578120746095035,'exact',X'4a7ab99820a42da5957f0a4e540ab6386b6137a0e46256f809a6153cfb3326c9','unchecked',NULL,NULL,-5573563897194491020,0,NULL,NULL,1799056087000000,1,1,200,0,62190,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',277,NULL,0,1,6,1798893501843812);
INSERT INTO deliveries VALUES(8,'18450',1799056816000000,'woocommerce','event','https://shop.example.com/',0,'2','erp.example.com/hooks/woo','46d80f2d500b64ad70bb8a6307bd4f45',NULL,'order.updated','order','18450',1799056816000000,'snapshot',NULL,-7920971818302398079,'exact',X'5d3d346a4442a321a764f9811b321548b4830f2441469f37611a32b918fa7958','unchecked',NULL,NULL,4399985327898368462,0,NULL,NULL,1799056816000000,1,1,200,0,65360,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',323,NULL,0,1,7,1798893501843812);
INSERT INTO deliveries VALUES(9,'18450',1799056816000000,'woocommerce','event','https://shop.example.com/',0,'1','erp.example.com/hooks/woo','ca154540e9635d0630098df3b17b604a',NULL,'order.updated','order','18450',1799056816000000,'snapshot',NULL,-7920971818302398079,'exact',X'5d3d346a4442a321a764f9811b321548b4830f2441469f37611a32b918fa7958','unchecked',NULL,NULL,3469086526446034140,0,NULL,NULL,1799056816000000,1,1,200,0,68530,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',369,NULL,0,1,8,1798893501843812);
INSERT INTO deliveries VALUES(10,'18451',1799057075000000,'woocommerce','event','https://shop.example.com/',0,'2','erp.example.com/hooks/woo','c2c675b23870cfd2d8dbcb026b2ab6a6',NULL,'order.updated','order','18451',1799057075000000,'snapshot',NULL,670817483024888380,'exact',X'9daf55c5a95a5b5f2816cb93df0c6893316b5b37e895210bf456f45b5d39e726','unchecked',NULL,NULL,2137447260249094494,0,NULL,NULL,1799057075000000,1,1,200,0,71700,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',415,NULL,0,1,9,1798893501843812);
INSERT INTO deliveries VALUES(11,'18451',1799057075000000,'woocommerce','event','https://shop.example.com/',0,'1','erp.example.com/hooks/woo','8074be763d75a43bf63f913ba8b57a8d',NULL,'order.updated','order','18451',1799057075000000,'snapshot',NULL,670817483024888380,'exact',X'9daf55c5a95a5b5f2816cb93df0c6893316b5b37e895210bf456f45b5d39e726','unchecked',NULL,NULL,-2372407326075251592,0,NULL,NULL,1799057075000000,1,1,200,0,74870,NULL,'sender','fixtures/shipped-twice/webhooks-delivery.log',461,NULL,0,1,10,1798893501843812);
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
INSERT INTO targets VALUES(1,'local',NULL);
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
INSERT INTO operations VALUES(1,1,'woocommerce live shop.example.com','order.updated:18450:efc5f961bd02','18450',1,-8858875059601588955,-7216524642715454753,'snapshot',NULL,1799053925000000,1799053925000000,1,1798893501844300,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1798893501844975,NULL,NULL,0);
INSERT INTO operations VALUES(2,1,'woocommerce live shop.example.com','order.updated:18451:86460410aaeb','18451',2,-8858875059601588954,-7216524642715454753,'snapshot',NULL,1799055442000000,1799055442000000,2,1798893501844416,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1798893501845392,NULL,NULL,0);
INSERT INTO operations VALUES(3,1,'woocommerce live shop.example.com','order.updated:18452:1a3fd679aa7e','18452',4,-8858875059601588953,-7216524642715454753,'snapshot',NULL,1799055825000000,1799055825000000,4,1798893501844440,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1798893501845559,NULL,NULL,0);
INSERT INTO operations VALUES(4,1,'woocommerce live shop.example.com','order.updated:18452:fc2f08ae4c69','18452',6,-8858875059601588953,-7216524642715454753,'snapshot',NULL,1799056087000000,1799056087000000,6,1798893501844461,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1798893501845637,NULL,NULL,0);
INSERT INTO operations VALUES(5,1,'woocommerce live shop.example.com','order.updated:18450:c8705a9d7410','18450',8,-8858875059601588955,-7216524642715454753,'snapshot',NULL,1799056816000000,1799056816000000,8,1798893501844482,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1798893501845296,NULL,NULL,0);
INSERT INTO operations VALUES(6,1,'woocommerce live shop.example.com','order.updated:18451:3bf4f02f2387','18451',10,-8858875059601588954,-7216524642715454753,'snapshot',NULL,1799057075000000,1799057075000000,10,1798893501844504,'accepted','attempt',1,NULL,'applied to the ledger',0,1,2,1798893501845474,NULL,NULL,0);
CREATE TABLE carried (
  delivery INTEGER NOT NULL,
  target INTEGER NOT NULL,
  operation INTEGER NOT NULL,
  folded INTEGER NOT NULL,
  PRIMARY KEY (delivery, target)
) WITHOUT ROWID;
INSERT INTO carried VALUES(1,1,1,0);
INSERT INTO carried VALUES(2,1,2,0);
INSERT INTO carried VALUES(3,1,2,0);
INSERT INTO carried VALUES(4,1,3,0);
INSERT INTO carried VALUES(5,1,3,0);
INSERT INTO carried VALUES(6,1,4,0);
INSERT INTO carried VALUES(7,1,4,0);
INSERT INTO carried VALUES(8,1,5,0);
INSERT INTO carried VALUES(9,1,5,0);
INSERT INTO carried VALUES(10,1,6,0);
INSERT INTO carried VALUES(11,1,6,0);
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
INSERT INTO history VALUES(1,1,1798893501844975,'ops@laptop','attempt','processing',NULL);
INSERT INTO history VALUES(1,2,1798893501845141,'ops@laptop','result','accepted','applied to the ledger');
INSERT INTO history VALUES(2,1,1798893501845392,'ops@laptop','attempt','processing',NULL);
INSERT INTO history VALUES(2,2,1798893501845400,'ops@laptop','result','accepted','applied to the ledger');
INSERT INTO history VALUES(3,1,1798893501845559,'ops@laptop','attempt','processing',NULL);
INSERT INTO history VALUES(3,2,1798893501845566,'ops@laptop','result','accepted','applied to the ledger');
INSERT INTO history VALUES(4,1,1798893501845637,'ops@laptop','attempt','processing',NULL);
INSERT INTO history VALUES(4,2,1798893501845645,'ops@laptop','result','accepted','applied to the ledger');
INSERT INTO history VALUES(5,1,1798893501845296,'ops@laptop','attempt','processing',NULL);
INSERT INTO history VALUES(5,2,1798893501845306,'ops@laptop','result','accepted','applied to the ledger');
INSERT INTO history VALUES(6,1,1798893501845474,'ops@laptop','attempt','processing',NULL);
INSERT INTO history VALUES(6,2,1798893501845482,'ops@laptop','result','accepted','applied to the ledger');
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
  last_operation INTEGER NOT NULL,
  PRIMARY KEY (target, rules)
) WITHOUT ROWID;
CREATE INDEX deliveries_by_subject ON deliveries (subject, modified);
CREATE INDEX deliveries_by_time ON deliveries (sorted_at);
CREATE INDEX deliveries_by_signature ON deliveries (signature_hash) WHERE signature_hash IS NOT NULL;
CREATE INDEX deliveries_by_change ON deliveries (change_hash) WHERE change_hash IS NOT NULL;
CREATE INDEX operations_queued ON operations (target, lane, modified, arrived, written) WHERE queued = 1;
CREATE INDEX operations_taken ON operations (target, lane, stream, modified, arrived, written)
  WHERE ordering <> 'free' AND taken = 1;
CREATE INDEX operations_synced ON operations (target, lane, stream, modified, arrived, written)
  WHERE ordering = 'sync' AND queued = 1;
CREATE INDEX operations_with_status ON operations (target, lane, modified, arrived, written)
  WHERE status IS NOT NULL AND state <> 'ignored';
CREATE INDEX operations_for_a_person ON operations (target, state)
  WHERE state = 'uncertain' OR state = 'held' OR state = 'terminal_failed';
CREATE INDEX carried_by_operation ON carried (operation);
CREATE VIEW fingerprints AS
SELECT row_number() OVER (ORDER BY sorted_at, id) AS n, strftime('%Y-%m-%dT%H:%M:%fZ', received_at / 1e6, 'unixepoch') AS received_at, provider,
  source, registration, receiver, delivery, event, topic, resource, body,
  nullif(lower(hex(body_sha256)), '') AS body_sha256, signature, secret, response_status
FROM deliveries;
COMMIT;
PRAGMA application_id = 1212896076;
PRAGMA user_version = 1;
