// A kept result, if it was made to this recipe.
MATCH (:CareflowStore)-[:HOLDS]->(:Dataset {name: $dataset})-[:HOLDS]->(p:Pack {name: $pack, recipe: $recipe})
RETURN p.data AS data
