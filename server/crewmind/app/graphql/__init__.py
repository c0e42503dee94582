"""The GraphQL edge: it joins the features' schemas, and guards and routes requests."""
