"""A few weeks of one person's chats with a cooking assistant, for the inspector's tests and its picture."""

AGENT, USER = "kitchen", "maya"
QUERY = "Why was my sourdough dense?"

# By the day in March. The user and the assistant take turns.
_SESSIONS = {
    2: """My name is Maya. I live in Leeds and I'm allergic to walnuts.
        Noted. I will keep walnuts out of every recipe.
        I want to bake sourdough with rye flour.
        For sourdough you need a starter. Stir rye flour and water together in a jar.""",
    6: """The starter for my sourdough smells like vinegar.
        The starter is hungry. It wants rye flour twice a day.
        I love aubergine but I hate coriander.
        Then try aubergine with miso and sesame.""",
    11: """My sourdough came out dense, like a brick.
        A dense loaf usually means a weak starter or a cold kitchen.
        Can I bake sourdough in my oven?
        Yes. With steam in the oven, you get a crisp crust.""",
    17: """The kitchen is cold at night, so the sourdough barely rises.
        Keep the dough and the starter near the boiler.
        What can I make with miso and aubergine?
        Roast the aubergine, then brush it with miso and ginger.""",
    24: """Best sourdough yet, and not dense at all! The dough sat by the boiler overnight.
        So the dough needed warmth. Keep the starter there too.
        I moved to York, and the starter for my sourdough came along.
        Feed the starter with rye flour after the trip.""",
    28: """Remind me to buy rye flour tomorrow.
        I will. The starter needs it before your next sourdough.
        The crust on this sourdough was perfect.
        That is the steam in the oven. Let the loaf cool before you cut it.""",
}


def sessions():
    """Each day's events."""
    for day, talk in _SESSIONS.items():
        lines = [line.strip() for line in talk.splitlines()]
        yield [_exchange(day, turn, *lines[2 * turn : 2 * turn + 2]) for turn in range(len(lines) // 2)]


def _exchange(day, turn, asked, answered):
    return {
        "id": f"march-{day}-{turn}",
        "agent": AGENT,
        "user": USER,
        "session": f"march-{day}",
        "at": f"2026-03-{day:02}T18:{10 + 7 * turn}:00Z",
        "messages": [
            {"role": "user", "name": "Maya", "content": asked},
            {"role": "assistant", "content": answered},
        ],
    }
