"""Short ways to fill a memory and to read a recall."""

SMALL_TALK = (
    "The ferry was late again.",
    "I planted tomatoes on the balcony.",
    "We watched a documentary about whales.",
    "My laptop needs a new battery.",
    "The bakery on the corner has closed.",
)


def said(text, *, role="user", name=None, **fields):
    return {"messages": [{"role": role, "name": name, "content": text}], **fields}


def tell(memory, *texts, **fields):
    memory.remember_many(said(text, **fields) for text in texts)


def texts(memory, query, **options):
    return [episode["text"] for episode in memory.recall(query, **options)["episodes"]]


def say(memory, text, *, name=None, **fields):
    """An event of one message."""
    return memory.remember({"messages": [{"role": "user", "name": name, "content": text}], **fields})
