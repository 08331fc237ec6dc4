"""The service's processes: one function per role, and the supervisor that runs them all."""
