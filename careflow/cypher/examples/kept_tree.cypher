// Draw the top of the careflow tree that was kept
// $steps = 3
MATCH arc = (:Prefix {dataset: $dataset, study: $study})-[:THEN]->(next:Prefix)
WHERE next.length <= $steps
RETURN arc
