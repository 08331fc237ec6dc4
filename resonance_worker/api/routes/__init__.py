"""Each module gives `endpoints(backend)`: its routes, bound to one store."""
