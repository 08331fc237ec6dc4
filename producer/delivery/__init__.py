"""How events leave the agent: buffer, sender, spool and transports."""
