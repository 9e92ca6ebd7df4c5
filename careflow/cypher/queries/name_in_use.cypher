// Whether any node claims this dataset's name.
RETURN EXISTS { (:Case {dataset: $dataset}) } OR EXISTS { (:Patient {dataset: $dataset}) } AS used
