-- Format 3.

-- The newest rows of hashes gather here, and are moved there together.
CREATE TABLE recent_hashes (hash INTEGER NOT NULL, owner INTEGER NOT NULL, PRIMARY KEY (hash, owner)) WITHOUT ROWID;

-- For a registration that is not active: the list's word for that, and the latest time at which it can have stopped.
ALTER TABLE registrations ADD COLUMN off_status TEXT;
ALTER TABLE registrations ADD COLUMN off_by INTEGER;

-- The latest time at which the registration is known to have been as listed.
ALTER TABLE registrations ADD COLUMN known_at INTEGER;

-- Equal for registrations that were listed together. Where it is null, the file stands for it.
ALTER TABLE registrations ADD COLUMN list INTEGER;

-- What the log of a provider's forwarding tool, such as stripe listen, says of the request.
ALTER TABLE origins ADD COLUMN forward TEXT;

-- The one property of its resource that an event sets.
ALTER TABLE origins ADD COLUMN property TEXT;
