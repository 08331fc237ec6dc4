"""A package, so that its browser, whose event loop would disturb other tests, is closed after it."""
