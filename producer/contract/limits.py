"""How large an input may be. Past a limit comes a `LimitError` that names it. Bytes are counted in UTF-8."""

MAX_ID_CHARS = 256
MAX_ROLE_CHARS = 64
MAX_CONCEPT_CHARS = 1024
MAX_MESSAGE_BYTES = 2 * 2**20
MAX_EVENT_BYTES = 4 * 2**20
"""The content of all of an event's messages together."""
MAX_MESSAGES = 2000
MAX_METADATA_BYTES = 64 * 2**10
MAX_METADATA_DEPTH = 16
MAX_PAIRS = 20_000
"""In an event's `context`, and in its `pairs`."""
MAX_PAIRS_BYTES = 2 * 2**20
MAX_SHARED = 16
"""The shared memories that one event or one query names."""
MAX_GENERATION = 2**40
MAX_QUERY_CHARS = 100_000
MAX_QUERY_MESSAGES = 8
DEFAULT_TOKENS = 1000
MAX_BATCH_EVENTS = 1000
MAX_BODY_BYTES = 64 * 2**20
"""An HTTP request. The largest event fits even if JSON has to escape every character of it."""
MAX_DAYS_AHEAD = 366
"""How far in the future an event's `at` may be."""
MAX_SUBMITTED_DAYS_AHEAD = 1
"""How far ahead a submitter's clock may run. An event stamped later would slip past `forget`."""
MAX_TIMEOUT_SECONDS = 600
MAX_NOTES_PAGE = 1000
MAX_ERASURES_PAGE = 1000
