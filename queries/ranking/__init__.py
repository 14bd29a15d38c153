"""How well each turn and handoff section answers a query."""
