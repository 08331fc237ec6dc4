"""The RQ queues: workers, the scheduler and dead letters."""
