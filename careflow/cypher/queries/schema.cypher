// Constraints are on careflow's own labels only, so that they bind no one else on a shared server.
CREATE CONSTRAINT careflow_store IF NOT EXISTS FOR (s:CareflowStore) REQUIRE s.format IS UNIQUE;
CREATE CONSTRAINT careflow_lock IF NOT EXISTS FOR (l:CareflowLock) REQUIRE l.name IS UNIQUE;
CREATE INDEX careflow_patient IF NOT EXISTS FOR (p:Patient) ON (p.id);
CREATE INDEX careflow_case IF NOT EXISTS FOR (c:Case) ON (c.id);
CREATE INDEX careflow_touched IF NOT EXISTS FOR (c:Case) ON (c._version);
CREATE INDEX careflow_pathway IF NOT EXISTS FOR (p:Pathway) ON (p._key)
