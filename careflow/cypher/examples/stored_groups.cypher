// How large are the phenotypes and clusters that were kept?
MATCH (p:Pathway {dataset: $dataset, study: $study})-[:IN_GROUP]->(g:Group)
RETURN g.grouping AS grouping, g.name AS name, sum(p.cases) AS cases, count(p) AS pathways
ORDER BY grouping, cases DESC, name
