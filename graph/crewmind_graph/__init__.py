"""Everything that knows Neo4j: the driver, migrations, all Cypher and the managed local server."""
