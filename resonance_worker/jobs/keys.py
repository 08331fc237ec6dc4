"""The names of everything in Redis."""

from resonance_worker.jobs import rq_adapter

# Every key. Those marked * hold conversation text. Q is a queue's name, and M a member's.
#
# RQ's own:
#   rq:queue:resonance-extract  list    ids of jobs of events that an extract worker has yet to see
#   rq:queue:resonance-apply-N  list    ids of jobs of extracted events that shard N's store has yet to see
#   rq:queue:resonance-tick-N   list    the id of the newest tick that shard N has not begun
#   rq:job:ID                 * hash    a job, until settled and copied; we add `deaths`, `lane` and `weight`
#   rq:queues                   set     every queue that has had a job
#   rq:worker:M                 hash    a worker, as `rq info` shows it
#   rq:workers, rq:workers:Q    sets    the workers
#   rq:suspended                string  set by `rq suspend`; no job is claimed while it exists
#
# Ours:
#   resonance:members           hash    M -> its role, host, process, queue and clock, as JSON
#   resonance:heartbeats        zset    M -> its last heartbeat, in seconds on Redis's clock
#   resonance:held:M            list    ids of the jobs that M is working on
#   resonance:lanes:Q           zset    live:AGENT or bulk:AGENT, if it has jobs -> the turn when it is due
#   resonance:lanes:Q:LANE      list    ids of those jobs
#   resonance:parked:Q          hash    agent -> why its jobs cannot run now, as JSON
#   resonance:parked:Q:AGENT    list    ids of those jobs; an empty AGENT holds jobs of a newer format
#   resonance:kept              set     the names of the lists below
#   resonance:kept:N:M:FOLDER   list    ids of jobs that M applied, and that shard N's copy may lack
#   resonance:copies            hash    shard -> how far behind its copy is, as JSON
#   resonance:unfinished        hash    agent -> how many of its messages its store has yet to finish
#   resonance:dead              hash    dead letter id -> whose event it is and why it failed, as JSON
#   resonance:dead-events     * hash    dead letter id -> the event
#   resonance:lexicons          hash    agent -> the parameters that shape its extraction, as JSON
#   resonance:embedders         hash    shard -> the embedder whose vectors its store accepts
#   resonance:shards            string  the number of shards
#   resonance:slot              string  the start of the last interval that was given a tick
#   resonance:skew:SIGN         string  the seconds by which a clock lately jumped or ran ahead; it expires
#   resonance:rewritten         hash    when the private Redis last rewrote its files, and the totals then
#   resonance:counters          hash    name -> a total that only rises; also the turns that lanes have had

QUEUES = rq_adapter.QUEUES
SUSPENDED = "rq:suspended"
MEMBERS = "resonance:members"
HEARTBEATS = "resonance:heartbeats"
KEPT = "resonance:kept"
COPIES = "resonance:copies"
UNFINISHED = "resonance:unfinished"
DEAD = "resonance:dead"
DEAD_EVENTS = "resonance:dead-events"
LEXICONS = "resonance:lexicons"
EMBEDDERS = "resonance:embedders"
REWRITTEN = "resonance:rewritten"
SHARDS = "resonance:shards"
SLOT = "resonance:slot"
COUNTERS = "resonance:counters"

LIVE = "live:"
BULK = "bulk:"

APPLY_PREFIX = "resonance-apply-"
TICK_PREFIX = "resonance-tick-"


def apply_queue(shard: int) -> str:
    return f"{APPLY_PREFIX}{shard}"


def tick_queue(shard: int) -> str:
    return f"{TICK_PREFIX}{shard}"


def waiting(queue: str) -> str:
    return rq_adapter.QUEUE_PREFIX + queue


def lanes(queue: str) -> str:
    return f"resonance:lanes:{queue}"


def lane(queue: str, name: str) -> str:
    return f"{lanes(queue)}:{name}"


def job(job_id: str) -> str:
    return rq_adapter.JOB_PREFIX + job_id


def held(member: str) -> str:
    return f"resonance:held:{member}"


def skew(sign: str) -> str:
    return f"resonance:skew:{sign}"


def kept(shard: int, member: str, folder: str) -> str:
    return f"{KEPT}:{shard}:{member}:{folder}"


def parking(queue: str) -> str:
    return f"resonance:parked:{queue}"


def parked(queue: str, agent: str) -> str:
    return f"{parking(queue)}:{agent}"


def text(reply: bytes | str) -> str:
    return reply.decode(errors="replace") if isinstance(reply, bytes) else reply
