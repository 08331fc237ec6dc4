"""What the routes work with."""

from dataclasses import dataclass, field

from redis import Redis

from resonance_worker.api.lanes import Lanes
from resonance_worker.api.metrics import RequestMetrics
from resonance_worker.api.peers import Peers
from resonance_worker.api.waiting import Waiters
from resonance_worker.operations.desk import Desk
from resonance_worker.settings import Settings


@dataclass(frozen=True)
class Backend:
    settings: Settings
    desk: Desk
    redis: Redis
    lanes: Lanes
    peers: Peers
    metrics: RequestMetrics = field(default_factory=RequestMetrics)
    waiters: Waiters = field(default_factory=Waiters)

    @classmethod
    def of(cls, settings: Settings, desk: Desk, redis: Redis) -> "Backend":
        lanes = Lanes(remote_embedder=settings.embedder_url is not None)
        return cls(settings, desk, redis, lanes, Peers(settings, redis, lanes.redis))

    async def close(self) -> None:
        await self.peers.close()
        self.lanes.close()
