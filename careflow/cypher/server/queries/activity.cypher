// How many transactions are open, this one included, and the serial number of the latest, which is this one.
SHOW TRANSACTIONS YIELD transactionId, database
WHERE database <> 'system'
RETURN count(*) AS open, max(toInteger(split(transactionId, '-')[-1])) AS serial
