// Answers once the database is open, which can be later than the port.
RETURN true AS ready
