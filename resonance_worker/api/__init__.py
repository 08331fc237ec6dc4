"""The HTTP door: routes, access checks, forwarding between shards, metrics and the inspector."""
