"""What the agent and the service agree on: events, messages, times, limits, errors, results and masking."""
