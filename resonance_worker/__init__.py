"""The engine, the service and their doors. Programs import `resonance` and `producer` instead."""
