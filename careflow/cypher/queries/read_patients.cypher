// The stored ones among these patients, with their attributes.
UNWIND $ids AS id
MATCH (p:Patient {id: id, dataset: $dataset})
USING INDEX p:Patient(id)
RETURN collect(p {.*, patient: id}) AS patients
