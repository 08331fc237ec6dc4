"""Prints the store's OpenAPI schema, from which the client's types are generated. It starts no service."""

import json
from typing import cast

from redis import Redis
from starlette.testclient import TestClient

from resonance_worker.api.app import create_app
from resonance_worker.operations.dispatcher import Dispatcher
from resonance_worker.settings import Settings

# The schema's route needs neither Redis nor an agent's folder.
app = create_app(Settings.model_construct(), cast(Dispatcher, None), Redis())
schema = TestClient(app, "http://localhost").get("/openapi.json").raise_for_status().json()
print(json.dumps(schema))
