"""A memory's methods, each written once, as a coroutine over `_call`.

`AsyncProducer` awaits them. The blocking classes run the same coroutines over a `_call` that never suspends.
"""
