// Which whole pathways are commonest?
MATCH (p:Pathway {dataset: $dataset, study: $study})
RETURN p.steps AS steps, sum(p.cases) AS cases
ORDER BY cases DESC, steps
LIMIT 20
