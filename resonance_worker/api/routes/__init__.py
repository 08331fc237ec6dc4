"""Each module gives `endpoints(backend)`: its routes, bound to one store's `Backend`."""

from dataclasses import dataclass, field

from redis import Redis

from resonance_worker.api.metrics import RequestMetrics
from resonance_worker.api.peers import Peers
from resonance_worker.api.pools import Pools, Waiters
from resonance_worker.copy.copier import Copier
from resonance_worker.operations.dispatcher import Dispatcher
from resonance_worker.settings import Settings


@dataclass(frozen=True)
class Backend:
    settings: Settings
    dispatcher: Dispatcher
    redis: Redis
    pools: Pools
    peers: Peers
    copier: Copier | None = None
    metrics: RequestMetrics = field(default_factory=RequestMetrics)
    waiters: Waiters = field(default_factory=Waiters)

    @classmethod
    def of(cls, settings: Settings, dispatcher: Dispatcher, redis: Redis, copier: Copier | None) -> "Backend":
        pools = Pools(remote_embedder=settings.embedder_url is not None)
        return cls(settings, dispatcher, redis, pools, Peers(settings, redis, pools.redis), copier)

    async def close(self) -> None:
        await self.peers.close()
        self.pools.close()
