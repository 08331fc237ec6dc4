"""Sending events through a service whose processes keep being killed, then auditing what it stored."""
