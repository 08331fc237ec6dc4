"""What changes an agent's stores: apply, tick, forget, rebuild."""
