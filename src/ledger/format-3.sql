-- Format 3: the newest rows of hashes gather here, and are moved there together.
CREATE TABLE recent_hashes (hash INTEGER NOT NULL, owner INTEGER NOT NULL, PRIMARY KEY (hash, owner)) WITHOUT ROWID;
