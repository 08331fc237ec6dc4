"""Everything on Redis: queues, workers, the scheduler and dead letters."""
