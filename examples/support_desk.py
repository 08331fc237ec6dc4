"""A support desk with two customer organisations. Start `resonance up` first.

Each person has a memory of their own, each organisation a shared one, and everyone reads the handbook.
"""

from producer import Producer

HANDBOOK = """
# Returns

Unused hardware may be sent back within {days} days of delivery.

# Invoices

Invoices go out on the first working day of each month.
"""
ORGANISATION = {"bob": "acme", "dana": "acme", "ivo": "globex"}

memory = Producer(agent="support-desk", strict=True)


def tell(user: str, said: str, *, to_colleagues: bool = False, **fields) -> str:
    shared = [ORGANISATION[user]] if to_colleagues else []
    return memory.remember_interaction(said, "Noted.", user=user, shared=shared, **fields)


def ask(title: str, user: str, question: str, after: str | None = None) -> None:
    """Prints what the agent's prompt would hold. `after` waits for a write, which an agent need not do."""
    block = memory.context(question, user=user, shared=[ORGANISATION[user], "handbook"], after=after)
    print(f"## {title}\n{user}: {question}\n{block or '(nothing)'}\n")


def publish(days: int) -> str:
    text, about = HANDBOOK.format(days=days), {"url": "/handbook"}
    return memory.add_document(text, id="handbook", title="Handbook", metadata=about, user="handbook")


with memory:
    ask("The handbook", "ivo", "How long do I have to send back a router?", publish(days=30))
    ask("A new edition", "ivo", "How long do I have to send back a router?", publish(days=60))

    old = tell("dana", "Our ERP is NetSuite.", to_colleagues=True, at="2026-01-12")
    ask("What Dana said", "dana", "Which ERP do we use?", old)
    news = tell("bob", "We moved our ERP to SAP.", to_colleagues=True, at="2026-03-02")
    ask("A colleague's news", "dana", "Which ERP do we use?", news)
    other = tell("ivo", "Our ERP is Odoo.", to_colleagues=True)
    ask("Another organisation", "ivo", "Which ERP do we use?", other)

    visit = tell("visitor-81", "My order 4471 arrived with a cracked screen.", id="order")
    memory.merge("visitor-81", into="dana")
    ask("A visitor logs in", "dana", "What was wrong with my order?", visit)

    corrected = tell("dana", "My order 4417 arrived with a cracked screen.", id="order", replace=True)
    ask("A correction", "dana", "What was wrong with my order?", corrected)

    memory.add_note("Never phone this customer", user="dana", pinned=True)
    ask("A pinned note", "dana", "Hello!")

    would_go = memory.forget("bob", dry_run=True)
    print(f"## Bob asks to be forgotten\n{would_go['messages']} messages, such as:")
    print(*(f"- {message['text']}" for message in would_go["sample"]), "", sep="\n")
    memory.forget("bob", purge=True)
    ask("Without Bob", "dana", "Which ERP do we use?")
