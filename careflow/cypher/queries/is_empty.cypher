// Whether the database holds nothing that would be missed.
RETURN NOT EXISTS { (n WHERE NOT n:CareflowStore) } AS empty
