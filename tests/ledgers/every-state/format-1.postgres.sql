-- A ledger of format 1 with operations in every state, as 0.1.0 left it after the files beside this one.
-- first, late and last went to the command target erp, whose last run was killed; keyed went to local.
CREATE SCHEMA hooksleuth;
CREATE TABLE hooksleuth.addresses (
    target bigint NOT NULL,
    receiver text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE hooksleuth.aliases (
    key text NOT NULL COLLATE pg_catalog."C",
    target bigint NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C",
    rules text NOT NULL COLLATE pg_catalog."C",
    operation bigint NOT NULL
);
CREATE TABLE hooksleuth.blocks (
    id bigint NOT NULL,
    requests bytea NOT NULL
);
CREATE TABLE hooksleuth.carried (
    delivery bigint NOT NULL,
    target bigint NOT NULL,
    operation bigint NOT NULL,
    folded bigint NOT NULL
);
CREATE TABLE hooksleuth.claims (
    target bigint NOT NULL,
    lane bigint NOT NULL,
    operation bigint NOT NULL,
    run bigint NOT NULL
);
CREATE TABLE hooksleuth.deliveries (
    origin bigint NOT NULL,
    id bigint NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    sorted_at bigint NOT NULL,
    delivery text COLLATE pg_catalog."C",
    event text COLLATE pg_catalog."C",
    modified bigint,
    change_hash bigint,
    content bigint NOT NULL,
    body_sha256 bytea,
    signature_hash bigint,
    payment_order text COLLATE pg_catalog."C",
    payment_amount text COLLATE pg_catalog."C",
    received_at bigint,
    duration bigint,
    line bigint,
    record bigint,
    block bigint,
    slot bigint,
    stored_at bigint NOT NULL
);
CREATE TABLE hooksleuth.origins (
    origin bigint NOT NULL,
    provider text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    test bigint NOT NULL,
    registration text COLLATE pg_catalog."C",
    receiver text NOT NULL COLLATE pg_catalog."C",
    topic text COLLATE pg_catalog."C",
    kind text COLLATE pg_catalog."C",
    subject_is_resource bigint NOT NULL,
    sameness text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    signature text NOT NULL COLLATE pg_catalog."C",
    secret text COLLATE pg_catalog."C",
    cause text COLLATE pg_catalog."C",
    marked_retry bigint NOT NULL,
    resolution bigint,
    at_end bigint,
    response_status bigint,
    retry_after bigint NOT NULL,
    failure text COLLATE pg_catalog."C",
    witness text NOT NULL COLLATE pg_catalog."C",
    file text NOT NULL COLLATE pg_catalog."C",
    ambiguous bigint NOT NULL
);
CREATE VIEW hooksleuth.fingerprints AS
 SELECT row_number() OVER (ORDER BY deliveries.sorted_at, deliveries.id) AS n,
    to_timestamp((((deliveries.received_at)::numeric / '1000000'::numeric))::double precision) AS received_at,
    origins.provider,
    origins.source,
    origins.registration,
    origins.receiver,
    deliveries.delivery,
    deliveries.event,
    origins.topic,
        CASE
            WHEN (origins.subject_is_resource = 1) THEN deliveries.subject
            ELSE NULL::text
        END AS resource,
    origins.body,
    encode(deliveries.body_sha256, 'hex'::text) AS body_sha256,
    origins.signature,
    origins.secret,
    origins.response_status
   FROM (hooksleuth.deliveries
     JOIN hooksleuth.origins USING (origin));
CREATE TABLE hooksleuth.format (
    version bigint NOT NULL
);
CREATE TABLE hooksleuth.hashes (
    hash bigint NOT NULL,
    owner bigint NOT NULL
);
CREATE TABLE hooksleuth.heeded (
    operation bigint NOT NULL,
    delivery bigint NOT NULL,
    answer text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE hooksleuth.history (
    operation bigint NOT NULL,
    step bigint NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    event text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    note text COLLATE pg_catalog."C"
);
CREATE TABLE hooksleuth.operations (
    id bigint NOT NULL,
    target bigint NOT NULL,
    scope text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    resource text COLLATE pg_catalog."C",
    delivery bigint NOT NULL,
    lane bigint NOT NULL,
    stream bigint NOT NULL,
    ordering text NOT NULL COLLATE pg_catalog."C",
    status text COLLATE pg_catalog."C",
    modified bigint NOT NULL,
    arrived bigint NOT NULL,
    written bigint NOT NULL,
    planned_at bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    taken bigint NOT NULL,
    released_by bigint,
    detail text COLLATE pg_catalog."C",
    decided bigint NOT NULL,
    attempts bigint NOT NULL,
    steps bigint NOT NULL,
    sent_at bigint,
    not_before bigint,
    external_id text COLLATE pg_catalog."C",
    queued bigint NOT NULL
);
CREATE TABLE hooksleuth.periods (
    start bigint NOT NULL,
    deliveries bigint NOT NULL
);
CREATE TABLE hooksleuth.registrations (
    provider text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    name text COLLATE pg_catalog."C",
    url text NOT NULL COLLATE pg_catalog."C",
    topics text NOT NULL COLLATE pg_catalog."C",
    active bigint,
    scope text NOT NULL COLLATE pg_catalog."C",
    narrowing text COLLATE pg_catalog."C",
    failures bigint,
    file text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE hooksleuth.rulings (
    target bigint NOT NULL,
    rules text NOT NULL COLLATE pg_catalog."C",
    shared_keys text NOT NULL COLLATE pg_catalog."C",
    last_operation bigint NOT NULL
);
CREATE TABLE hooksleuth.targets (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    paused_until bigint
);
INSERT INTO hooksleuth.blocks VALUES (1, '\x28b52ffd60570d2512001628762f408bd306c3300cc3f0ce7916a975a26e3ff971674ad197f5fb1133d8ef9c44f6a64d3bd35f70d2a7ec74232171fc6d7d006d005c00090e141010207979b1428dcf5c376f5cea22e4b63c69540a22e29151f9098de4211422c23f6a7f301c2aef1507368f13791c0be86105c391785c388ec5fb89c7c3c42302c5812440284e13356c24cfd3ff64441e11e5238af3c07001ba701c0bc8c4810e2f79264de11d5ce240200cf44491858288c40308001a0d860c2fa62eb5dbccaaac795addf69da66ef96e7729c71aa7a6945254b1bdc7589bba981cddc28cb0db3f54f1351a1696542693498d287d6c3e56cab43898259a5450f837b1716742f151fbe268582a280d043d742acfe260160823ea085a1c0dea60166f960a0e1a0e040c04061808ce12c6a76ba9b35eef2f35862d9fc2d74919f454a651359894d38dcb77a93266d0bd5c8b25a34be9275787acb55ed69c36665367a8186bf991999d7b8a11f28bccdda7c7e74ea53a2b73a7a9144c8b55d5baee5ca5947b0d3eee8f1dfd9ce0ba5ccca93eb6d97a754396b87d97a3a6c7bbeb3e97b7b7c9fbdf5be7e766e74e85295b19647ab560af968d57e4e756cce749c5861e97b9058959ffe825cfc481ad0153f9987e8ceffb50d37b6c93bda56b53372d85a4767b1a2f20a0a3a4900e4502c80f1e936240526d52534666ec0b29654d792e034768489876144d79ce650c1c09ca865ec65812a01fbc508a5912a09f2e35942ee8d7a5ce12034d7429b17441bf2e75961868a24b89a50b45bf43ed865072fe31087bc4b38795da212c229a19');
INSERT INTO hooksleuth.blocks VALUES (2, '\x28b52ffd6034006d0700828f362b506bdc303333333185e2167424b43ed73ec9887db99ab5c8003abc8d270d355b2228c80f723b084cf25b1bcb620165633e72caa76a3c319251822404df8459a34cdaed65fbb58967daf0312065b3187b7deec23721ee32cd183e86e34dd81656342c0f812118304838281008b8a2a729c470399590e3b2a2aba75adb17a4c9927aaa9582440ace256ce6d44341da33eddb359c37f7d5deafee63d82bd77d2456fe31cb25f1218910dbe308677b9b69b5d9bdd42f4515f3e679fb0773812bff98a37d6d3cbb1a9df0a6b3779c896fce984215717800581646060500338f41a8239e1e568a4358440433');
INSERT INTO hooksleuth.blocks VALUES (3, '\x28b52ffd60e003ed0b0076185230306b9b07c0c0c0c04083d1ea48eb15336bd9eb0f175d609e7e156907257648139294ec4cc4886db8f1a93e8b831d22014b0047004200b73af83ef08d4c5f25c9755824ee8dd07f58161e9607d19d2234a2ebe4599d07e3f978e2b1e4e8737417141526897b230de856c63f189a139e619fdb68c809e71c51f07068e00080520a0f5faf849722d724c9334f4b593453e4b2cea2d0a014040a02030c243850404080fa1ca54dd3eaddcee643cbbce70cb2f6fa19f71c0ccb84f4129ce71dee60b09fa7c51286f4560acf5769e2a52c563b08f4db5bafef6a6cce344cfde65d5d03bd5237e102a526ab19f95cb63f185f5a2f8f355b8a5c198a80b0ef401c7b2188cfd32e65b12222679a024a4d56bb84ded0d142fbec533a67633ac6f9afe9a68fc28fae326f09ede77f3074ab337890081b7cfa6263cd5c6c8d6bfa1fab6c466f28a4959a3045ae12000452007101b8a701baa01df388f2c03940300047d08a16750fa062385c8286b32839f318843ae2e961a5388445443003');
INSERT INTO hooksleuth.blocks VALUES (4, '\x28b52ffd6069010d09002692402e4085c80dc3300cc3705ca699900425b4a20a51a78825df520d09e810b6db37a2b4cd1ab6bcdd0a7eb201923020123500330035000ec903c13d8e80b8b77952abdd3bfd62ae27739eb977280260cb7f066d4f19aedd6d4e38a36a0f4116be39670b57c4e121a069143051d7a84a9fd424458a0225a592829407e4c1742e61357ff403523dcf7a2f8cce6bf7d4debfee67d86977f9c863f9cf282e79029549758bd9fadbc4f3accf59bc0a673176fadd7d8ef5f025cf8c9fb3a81ceb55fb0030344e82a280e04001c1604020d2d8146b29614d9379b06137744545b59a640362b2b12875a3f624ab2861d2a33867374de64168496dc1be643f117ca608e373ac97b70900c6591241c6001c41d06e1685661e8e50873d3d961427b1880867');
INSERT INTO hooksleuth.carried VALUES (10, 1, 1, 0);
INSERT INTO hooksleuth.carried VALUES (11, 1, 2, 0);
INSERT INTO hooksleuth.carried VALUES (12, 1, 3, 0);
INSERT INTO hooksleuth.carried VALUES (1, 1, 4, 0);
INSERT INTO hooksleuth.carried VALUES (8, 1, 4, 0);
INSERT INTO hooksleuth.carried VALUES (2, 1, 5, 0);
INSERT INTO hooksleuth.carried VALUES (3, 1, 6, 0);
INSERT INTO hooksleuth.carried VALUES (4, 1, 7, 0);
INSERT INTO hooksleuth.carried VALUES (5, 1, 8, 0);
INSERT INTO hooksleuth.carried VALUES (6, 1, 9, 0);
INSERT INTO hooksleuth.carried VALUES (7, 1, 10, 0);
INSERT INTO hooksleuth.carried VALUES (9, 1, 11, 0);
INSERT INTO hooksleuth.carried VALUES (13, 1, 12, 0);
INSERT INTO hooksleuth.carried VALUES (14, 2, 13, 0);
INSERT INTO hooksleuth.carried VALUES (15, 2, 13, 1);
INSERT INTO hooksleuth.carried VALUES (16, 2, 14, 0);
INSERT INTO hooksleuth.carried VALUES (17, 2, 15, 0);
INSERT INTO hooksleuth.carried VALUES (18, 1, 16, 0);
INSERT INTO hooksleuth.carried VALUES (19, 1, 17, 0);
INSERT INTO hooksleuth.claims VALUES (1, -8858875059601607396, 16, 5544285553916507153);
INSERT INTO hooksleuth.deliveries VALUES (1, 1, '1', 1773482410000000, '44f12d685cf916f35aa97ef1c1565350', NULL, 1773482410000000, NULL, -959575557549757089, '\x13e30c99abd349766ba605148c6ed23534a37a1fabc8acd24851db292648d271', NULL, NULL, NULL, 1773482410000000, NULL, 1, NULL, 1, 0, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 2, '2', 1773482420000000, 'bf4cee8acf0c39f50f918157bb8f4f22', NULL, 1773482420000000, NULL, 2983778712966975573, '\xe11841a47c47a5c5251ab93f1707ac8eecc3a5948d78aa6bdb06d2cabd1f5561', NULL, NULL, NULL, 1773482420000000, NULL, 2, NULL, 1, 1, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 3, '3', 1773482430000000, '10587946339e08a219e38a62d871155a', NULL, 1773482430000000, NULL, 5325255167696701406, '\x68287576807161b0b66a0c85af74e783c1ecd570e5e2d1bfb73e12cea8b747a3', NULL, NULL, NULL, 1773482430000000, NULL, 3, NULL, 1, 2, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 4, '4', 1773482440000000, '4610fbafea5bc8b944430aa93411562c', NULL, 1773482440000000, NULL, 2447529760911763836, '\xe53dcec6e356a65b1983e7d927c9ea0812fc220e18cf722f02bc3c1fbfaddd30', NULL, NULL, NULL, 1773482440000000, NULL, 4, NULL, 1, 3, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 5, '5', 1773482450000000, '019d715d1049dbfd0e9d7fb5cff2dd95', NULL, 1773482450000000, NULL, 8628559392286694808, '\x8f6324204673c1ec4826b2a0224f997772269ce2cba5d8926a88a6dc6ab93394', NULL, NULL, NULL, 1773482450000000, NULL, 5, NULL, 1, 4, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 6, '6', 1773482460000000, 'fe08774c5d180f325a73a887cd1d2e14', NULL, 1773482460000000, NULL, 8570791103843178320, '\x3948d14a30d5fd57075c5e43800aafbd3cb6cf3d98c072ad4d4fe63b9c20f727', NULL, NULL, NULL, 1773482460000000, NULL, 6, NULL, 1, 5, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 7, '7', 1773482470000000, '7660b9c7571163d6f31942c84f1710dc', NULL, 1773482470000000, NULL, -6659581760293691499, '\x4f06286bf926bdddde2bc674a10308801dc95be222d15467cad3294defad9f15', NULL, NULL, NULL, 1773482470000000, NULL, 7, NULL, 1, 6, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (2, 8, '1', 1773482410200000, 'abc1b08c582bde6a7d1661bfc07d1b8a', NULL, 1773482410000000, NULL, -959575557549757089, '\x13e30c99abd349766ba605148c6ed23534a37a1fabc8acd24851db292648d271', NULL, NULL, NULL, 1773482410200000, NULL, 8, NULL, 1, 7, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 9, '8', 1773482600000000, '623103616b7037bb21ce3deffe17b047', NULL, 1773482600000000, NULL, -2548076833899939710, '\x4488f0f1fc2f5339e950f533827565e8b9072e7feae66a54b1bac76fffcac75f', NULL, NULL, NULL, 1773482600000000, NULL, 9, NULL, 1, 8, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 10, '11', 1773482700000000, '973fdcaf42db0f69b5f658086ac64e20', NULL, 1773482400000000, NULL, -6193852538488753032, '\x95fc476818cee354045a5a16c43888b016530b24722eaf4f56c6b0cba0a1df30', NULL, NULL, NULL, 1773482700000000, NULL, 10, NULL, 1, 9, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (1, 11, '11', 1773482701000000, '2c10a5d5a5e5d3bbead23b8d60e93335', NULL, 1773482400000000, NULL, -4096182392607974305, '\xf981e542a9f7cc6e75a63405c796108f89b6b4c624b7f503773560aadc71f7db', NULL, NULL, NULL, 1773482701000000, NULL, 11, NULL, 1, 10, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (3, 12, '11', 1773483000000000, '1f533da527caa6a8037b11976093c25e', NULL, 1773482400000000, NULL, -6193852538488753032, '\x95fc476818cee354045a5a16c43888b016530b24722eaf4f56c6b0cba0a1df30', NULL, NULL, NULL, 1773483000000000, NULL, 12, NULL, 1, 11, 1799068530627200);
INSERT INTO hooksleuth.deliveries VALUES (4, 13, '8', 1773482500000000, 'cc7d6b765edcc7df3bf820aef92ad13f', NULL, 1773482500000000, NULL, -5112167552034370855, '\x80b03ff0310ac62390be229d567eda6dc98507913781a78d32f803a42a4b21f9', NULL, NULL, NULL, 1773482500000000, NULL, 1, NULL, 2, 0, 1799068530983056);
INSERT INTO hooksleuth.deliveries VALUES (5, 14, '20', 1773483400000000, '654e0632721664d7ea21001cb09bb56c', NULL, 1773483400000000, NULL, -496648552698810634, '\x0d3ae5a9eadebff8737682aefb473da7a35c5ff850599ae77f68dcbe87c4e3e5', NULL, NULL, NULL, 1773483400000000, NULL, 1, NULL, 3, 0, 1799068531323161);
INSERT INTO hooksleuth.deliveries VALUES (5, 15, '20', 1773483410000000, '7a5bc1795c013ec494138c5ec1de3ebc', NULL, 1773483410000000, NULL, 1414218388295544421, '\x58044556812c64395f5e1bed95b24431cc72e94ffb15de57c7dc08353d01fff5', NULL, NULL, NULL, 1773483410000000, NULL, 2, NULL, 3, 1, 1799068531323161);
INSERT INTO hooksleuth.deliveries VALUES (5, 16, '21', 1773483420000000, 'fb918a2c26e0959385202386be7378f6', NULL, 1773483420000000, NULL, -1144038805037606518, '\xc23a2cae1228ceab6d301a8ac04ef0e2d95cb0db607d5a86f0cacfefa47113af', NULL, NULL, NULL, 1773483420000000, NULL, 3, NULL, 3, 2, 1799068531323161);
INSERT INTO hooksleuth.deliveries VALUES (5, 17, '21', 1773483430000000, '2c58e7b6b0096ea88043aabbed6d7d80', NULL, 1773483430000000, NULL, 4910449287284050986, '\x48e6691aee3716392082d7c5c92d5d923e38f887bf787878c4e3c8d8e9b79873', NULL, NULL, NULL, 1773483430000000, NULL, 4, NULL, 3, 3, 1799068531323161);
INSERT INTO hooksleuth.deliveries VALUES (6, 18, '9', 1773483300000000, 'b074cc40b72567ae4d3d130441fc12c2', NULL, 1773483300000000, NULL, -8386727019377704402, '\xf8945a9a483d635b26999ab45ec8b453ea428806b5d4705285047fe3db6e85f8', NULL, NULL, NULL, 1773483300000000, NULL, 1, NULL, 4, 0, 1799068533469117);
INSERT INTO hooksleuth.deliveries VALUES (6, 19, '10', 1773483310000000, 'aa23e4f529461d8152f14f08469d3791', NULL, 1773483310000000, NULL, 4125696857444768788, '\x21492a637ce9746884b6dad4410c234473794faf2327084a5d9408ac54e54e28', NULL, NULL, NULL, 1773483310000000, NULL, 2, NULL, 4, 1, 1799068533469117);
INSERT INTO hooksleuth.format VALUES (1);
INSERT INTO hooksleuth.history VALUES (3, 1, 1799068530651685, 'ops@shop', 'hold', 'held', 'it may be a return to an earlier state, or a late copy of that state');
INSERT INTO hooksleuth.history VALUES (1, 1, 1799068530665159, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (1, 2, 1799068530682342, 'ops@shop', 'result', 'succeeded', 'exit 0');
INSERT INTO hooksleuth.history VALUES (2, 1, 1799068530687819, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (2, 2, 1799068530699603, 'ops@shop', 'result', 'succeeded', 'exit 0');
INSERT INTO hooksleuth.history VALUES (4, 1, 1799068530700787, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (4, 2, 1799068530703672, 'ops@shop', 'result', 'succeeded', 'exit 0');
INSERT INTO hooksleuth.history VALUES (5, 1, 1799068530704868, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (5, 2, 1799068530707655, 'ops@shop', 'result', 'retryable_failed', 'exit 75');
INSERT INTO hooksleuth.history VALUES (6, 1, 1799068530708800, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (6, 2, 1799068530710985, 'ops@shop', 'result', 'terminal_failed', 'exit 65');
INSERT INTO hooksleuth.history VALUES (7, 1, 1799068530714782, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (7, 2, 1799068530719672, 'ops@shop', 'result', 'uncertain', 'exit 1');
INSERT INTO hooksleuth.history VALUES (8, 1, 1799068530720302, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (8, 2, 1799068530723660, 'ops@shop', 'result', 'uncertain', 'exit 1');
INSERT INTO hooksleuth.history VALUES (9, 1, 1799068530724226, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (9, 2, 1799068530727637, 'ops@shop', 'result', 'uncertain', 'exit 1');
INSERT INTO hooksleuth.history VALUES (10, 1, 1799068530728171, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (10, 2, 1799068530731646, 'ops@shop', 'result', 'uncertain', 'exit 1');
INSERT INTO hooksleuth.history VALUES (11, 1, 1799068530732186, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (11, 2, 1799068530738787, 'ops@shop', 'result', 'succeeded', 'exit 0');
INSERT INTO hooksleuth.history VALUES (12, 1, 1799068531118836, 'ops@shop', 'hold', 'held', 'the target took, or may have taken, a newer state of the resource');
INSERT INTO hooksleuth.history VALUES (15, 1, 1799068531351888, 'ops@shop', 'ignore', 'ignored', 'completed to processing');
INSERT INTO hooksleuth.history VALUES (13, 1, 1799068531359598, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (13, 2, 1799068531359703, 'ops@shop', 'result', 'accepted', 'applied to the ledger');
INSERT INTO hooksleuth.history VALUES (14, 1, 1799068531359705, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.history VALUES (14, 2, 1799068531359706, 'ops@shop', 'result', 'accepted', 'applied to the ledger');
INSERT INTO hooksleuth.history VALUES (8, 3, 1799068531920979, 'ops@shop', 'resolve', 'succeeded', 'done: label is in the WMS');
INSERT INTO hooksleuth.history VALUES (9, 3, 1799068532595670, 'ops@shop', 'resolve', 'received', 'absent: no label');
INSERT INTO hooksleuth.history VALUES (10, 3, 1799068533284978, 'ops@shop', 'resolve', 'ignored', 'abandoned: customer cancelled');
INSERT INTO hooksleuth.history VALUES (16, 1, 1799068533476267, 'ops@shop', 'attempt', 'processing', NULL);
INSERT INTO hooksleuth.operations VALUES (3, 1, 'woocommerce live shop.example.com', 'order.updated:11:0d9c88e3cbb2', '11', 12, -8858875059601607394, -7216524642715454753, 'snapshot', NULL, 1773482400000000, 1773483000000000, 12, 1799068530651683, 'held', 'undecided', 0, NULL, 'it may be a return to an earlier state, or a late copy of that state', 0, 0, 1, NULL, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (1, 1, 'woocommerce live shop.example.com', 'order.updated:11:21915aaf9764', '11', 10, -8858875059601607394, -7216524642715454753, 'snapshot', NULL, 1773482400000000, 1773482700000000, 10, 1799068530651445, 'succeeded', 'attempt', 1, NULL, 'exit 0', 0, 1, 2, 1799068530665159, NULL, 'JOB-11', 0);
INSERT INTO hooksleuth.operations VALUES (2, 1, 'woocommerce live shop.example.com', 'order.updated:11:a9739331eda1', '11', 11, -8858875059601607394, -7216524642715454753, 'snapshot', NULL, 1773482400000000, 1773482701000000, 11, 1799068530651676, 'succeeded', 'attempt', 1, NULL, 'exit 0', 0, 1, 2, 1799068530687819, NULL, 'JOB-11', 0);
INSERT INTO hooksleuth.operations VALUES (4, 1, 'woocommerce live shop.example.com', 'order.updated:1:faf2a78641d5', '1', 1, -8858875059601607404, -7216524642715454753, 'snapshot', NULL, 1773482410000000, 1773482410000000, 1, 1799068530651996, 'succeeded', 'attempt', 1, NULL, 'exit 0', 0, 1, 2, 1799068530700787, NULL, 'JOB-1', 0);
INSERT INTO hooksleuth.operations VALUES (5, 1, 'woocommerce live shop.example.com', 'order.updated:2:cc0f515a9408', '2', 2, -8858875059601607403, -7216524642715454753, 'snapshot', NULL, 1773482420000000, 1773482420000000, 2, 1799068530652000, 'retryable_failed', 'attempt', 0, NULL, 'exit 75', 0, 1, 2, 1799068530704868, NULL, NULL, 1);
INSERT INTO hooksleuth.operations VALUES (6, 1, 'woocommerce live shop.example.com', 'order.updated:3:5e46147e9c7c', '3', 3, -8858875059601607402, -7216524642715454753, 'snapshot', NULL, 1773482430000000, 1773482430000000, 3, 1799068530652003, 'terminal_failed', 'attempt', 0, NULL, 'exit 65', 0, 1, 2, 1799068530708800, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (7, 1, 'woocommerce live shop.example.com', 'order.updated:4:4d10cafd53dd', '4', 4, -8858875059601607401, -7216524642715454753, 'snapshot', NULL, 1773482440000000, 1773482440000000, 4, 1799068530652004, 'uncertain', 'attempt', 1, NULL, 'exit 1', 0, 1, 2, 1799068530714782, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (11, 1, 'woocommerce live shop.example.com', 'order.updated:8:8b9bb9bb90a4', '8', 9, -8858875059601607397, -7216524642715454753, 'snapshot', NULL, 1773482600000000, 1773482600000000, 9, 1799068530652012, 'succeeded', 'attempt', 1, NULL, 'exit 0', 0, 1, 2, 1799068530732186, NULL, 'JOB-8', 0);
INSERT INTO hooksleuth.operations VALUES (12, 1, 'woocommerce live shop.example.com', 'order.updated:8:9c3e2aab0b33', '8', 13, -8858875059601607397, -7216524642715454753, 'snapshot', NULL, 1773482500000000, 1773482500000000, 13, 1799068530984121, 'held', 'older-snapshot', 0, NULL, NULL, 0, 0, 1, NULL, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (15, 2, 'woocommerce live shop.example.com', 'order.updated:21:29e5d5036c24', '21', 17, -8858875059601607384, -7216524642715454753, 'snapshot', 'processing', 1773483430000000, 1773483430000000, 17, 1799068531351886, 'ignored', 'lifecycle', 0, NULL, 'completed to processing', 0, 0, 1, NULL, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (13, 2, 'woocommerce live shop.example.com', 'ship:20', '20', 14, -8858875059601607385, -7216524642715454753, 'snapshot', 'processing', 1773483400000000, 1773483400000000, 14, 1799068531346630, 'accepted', 'attempt', 1, NULL, 'applied to the ledger', 0, 1, 2, 1799068531359598, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (14, 2, 'woocommerce live shop.example.com', 'order.updated:21:3703bca35dfc', '21', 16, -8858875059601607384, -7216524642715454753, 'snapshot', 'completed', 1773483420000000, 1773483420000000, 16, 1799068531351239, 'accepted', 'attempt', 1, NULL, 'applied to the ledger', 0, 1, 2, 1799068531359705, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (8, 1, 'woocommerce live shop.example.com', 'order.updated:5:f81bb3a51712', '5', 5, -8858875059601607400, -7216524642715454753, 'snapshot', NULL, 1773482450000000, 1773482450000000, 5, 1799068530652007, 'succeeded', 'resolved', 1, NULL, 'done: label is in the WMS', 1, 1, 3, 1799068530720302, NULL, 'WMS-5', 0);
INSERT INTO hooksleuth.operations VALUES (9, 1, 'woocommerce live shop.example.com', 'order.updated:6:5cf12b788744', '6', 6, -8858875059601607399, -7216524642715454753, 'snapshot', NULL, 1773482460000000, 1773482460000000, 6, 1799068530652009, 'received', 'resolved', 0, NULL, 'absent: no label', 1, 1, 3, 1799068530724226, NULL, NULL, 1);
INSERT INTO hooksleuth.operations VALUES (10, 1, 'woocommerce live shop.example.com', 'order.updated:7:ec795ea99013', '7', 7, -8858875059601607398, -7216524642715454753, 'snapshot', NULL, 1773482470000000, 1773482470000000, 7, 1799068530652011, 'ignored', 'abandoned', 1, NULL, 'abandoned: customer cancelled', 1, 1, 3, 1799068530728171, NULL, NULL, 0);
INSERT INTO hooksleuth.operations VALUES (17, 1, 'woocommerce live shop.example.com', 'order.updated:10:e87c27278189', '10', 19, -8858875059601607395, -7216524642715454753, 'snapshot', NULL, 1773483310000000, 1773483310000000, 19, 1799068533470238, 'received', NULL, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, 1);
INSERT INTO hooksleuth.operations VALUES (16, 1, 'woocommerce live shop.example.com', 'order.updated:9:99d7d87beb5c', '9', 18, -8858875059601607396, -7216524642715454753, 'snapshot', NULL, 1773483300000000, 1773483300000000, 18, 1799068533470234, 'processing', NULL, 0, NULL, NULL, 0, 1, 1, 1799068533476267, NULL, NULL, 1);
INSERT INTO hooksleuth.origins VALUES (1, 'woocommerce', 'event', 'https://shop.example.com/', 0, '1', 'old.example.com/hooks', 'order.updated', 'order', 1, 'snapshot', 'exact', 'unsigned', NULL, NULL, 0, 1, 0, NULL, 0, NULL, 'receiver', 'first.jsonl', 0);
INSERT INTO hooksleuth.origins VALUES (2, 'woocommerce', 'event', 'https://shop.example.com/', 0, '2', 'old.example.com/hooks', 'order.updated', 'order', 1, 'snapshot', 'exact', 'unsigned', NULL, NULL, 0, 0, 0, NULL, 0, NULL, 'receiver', 'first.jsonl', 0);
INSERT INTO hooksleuth.origins VALUES (3, 'woocommerce', 'event', 'https://shop.example.com/', 0, '2', 'old.example.com/hooks', 'order.updated', 'order', 1, 'snapshot', 'exact', 'unsigned', NULL, NULL, 0, 1, 0, NULL, 0, NULL, 'receiver', 'first.jsonl', 0);
INSERT INTO hooksleuth.origins VALUES (4, 'woocommerce', 'event', 'https://shop.example.com/', 0, '1', 'old.example.com/hooks', 'order.updated', 'order', 1, 'snapshot', 'exact', 'unsigned', NULL, NULL, 0, 1, 0, NULL, 0, NULL, 'receiver', 'late.jsonl', 0);
INSERT INTO hooksleuth.origins VALUES (5, 'woocommerce', 'event', 'https://shop.example.com/', 0, '1', 'old.example.com/hooks', 'order.updated', 'order', 1, 'snapshot', 'exact', 'unsigned', NULL, NULL, 0, 1, 0, NULL, 0, NULL, 'receiver', 'keyed.jsonl', 0);
INSERT INTO hooksleuth.origins VALUES (6, 'woocommerce', 'event', 'https://shop.example.com/', 0, '1', 'old.example.com/hooks', 'order.updated', 'order', 1, 'snapshot', 'exact', 'unsigned', NULL, NULL, 0, 1, 0, NULL, 0, NULL, 'receiver', 'last.jsonl', 0);
INSERT INTO hooksleuth.periods VALUES (1773482190831616, 19);
INSERT INTO hooksleuth.rulings VALUES (2, 'addb9188265a094a', '[]', 15);
INSERT INTO hooksleuth.targets VALUES (1, 'erp', NULL);
INSERT INTO hooksleuth.targets VALUES (2, 'local', NULL);
ALTER TABLE ONLY hooksleuth.addresses
    ADD CONSTRAINT addresses_pkey PRIMARY KEY (target, receiver);
ALTER TABLE ONLY hooksleuth.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (key, target, scope, rules, operation);
ALTER TABLE ONLY hooksleuth.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooksleuth.carried
    ADD CONSTRAINT carried_pkey PRIMARY KEY (delivery, target);
ALTER TABLE ONLY hooksleuth.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (target, lane);
ALTER TABLE ONLY hooksleuth.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooksleuth.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY hooksleuth.hashes
    ADD CONSTRAINT hashes_pkey PRIMARY KEY (hash, owner);
ALTER TABLE ONLY hooksleuth.heeded
    ADD CONSTRAINT heeded_pkey PRIMARY KEY (operation, delivery);
ALTER TABLE ONLY hooksleuth.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (operation, step);
ALTER TABLE ONLY hooksleuth.operations
    ADD CONSTRAINT operations_key_target_scope_key UNIQUE (key, target, scope);
ALTER TABLE ONLY hooksleuth.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hooksleuth.origins
    ADD CONSTRAINT origins_pkey PRIMARY KEY (origin);
ALTER TABLE ONLY hooksleuth.periods
    ADD CONSTRAINT periods_pkey PRIMARY KEY (start);
ALTER TABLE ONLY hooksleuth.registrations
    ADD CONSTRAINT registrations_pkey PRIMARY KEY (provider, source, id);
ALTER TABLE ONLY hooksleuth.rulings
    ADD CONSTRAINT rulings_pkey PRIMARY KEY (target, rules);
ALTER TABLE ONLY hooksleuth.targets
    ADD CONSTRAINT targets_name_key UNIQUE (name);
ALTER TABLE ONLY hooksleuth.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);
CREATE INDEX aliases_by_operation ON hooksleuth.aliases USING btree (operation);
CREATE INDEX carried_by_operation ON hooksleuth.carried USING btree (operation);
CREATE INDEX deliveries_by_subject ON hooksleuth.deliveries USING btree (subject, modified);
CREATE INDEX deliveries_by_time ON hooksleuth.deliveries USING btree (sorted_at);
CREATE INDEX operations_for_a_person ON hooksleuth.operations USING btree (target, state) WHERE ((state = 'uncertain'::text) OR (state = 'held'::text) OR (state = 'terminal_failed'::text));
CREATE INDEX operations_queued ON hooksleuth.operations USING btree (target, lane, modified, arrived, written) WHERE (queued = 1);
CREATE INDEX operations_synced ON hooksleuth.operations USING btree (target, lane, stream, modified, arrived, written) WHERE ((ordering = 'sync'::text) AND (queued = 1));
CREATE INDEX operations_taken ON hooksleuth.operations USING btree (target, lane, stream, queued, modified, arrived, written) WHERE ((ordering <> 'free'::text) AND (taken = 1));
CREATE INDEX operations_with_status ON hooksleuth.operations USING btree (target, lane, modified, arrived, written) WHERE ((status IS NOT NULL) AND (state <> 'ignored'::text));
