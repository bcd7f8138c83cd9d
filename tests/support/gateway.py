"""The gateway, as the vendors' own clients see it."""

import json
import ssl
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection

import httpx
import pytest

from tests.support.chat import instance_on

both_ways = pytest.mark.parametrize("stream", [False, True])


@dataclass
class Gateway:
    url: str
    key: object
    secret: str

    @classmethod
    def open(cls, url, **fields):
        from turing.gateway.models import Key

        key = Key(title="Test", **fields)
        return cls(url, key, key.mint())

    def openai(self):
        from openai import OpenAI

        return OpenAI(**self._client(f"{self.url}/v1"))

    def anthropic(self):
        from anthropic import Anthropic

        return Anthropic(**self._client(self.url))

    def google(self):
        from google.genai import Client

        options = {"base_url": self.url, "retry_options": {"attempts": 1}}
        options["client_args"] = options["async_client_args"] = {"verify": _trust_nobody()}
        return Client(vertexai=False, api_key=self.secret, http_options=options)

    def gemini(self, model, body, method="generateContent"):
        url, headers = f"{self.url}/v1beta/models/{model}:{method}", {"x-goog-api-key": self.secret}
        return httpx.post(url, json=body, headers=headers, timeout=60, verify=False)

    def post(self, path, body, headers=None):
        headers = {"authorization": f"Bearer {self.secret}"} | (headers or {})
        return httpx.post(
            f"{self.url}/v1{path}", json=body, headers=headers, timeout=60, verify=False
        )

    def connection(self, path, body):
        """A request that has been sent, and whose client leaves when the block ends."""
        connection = HTTPConnection(self.url.removeprefix("http://"))
        connection.request("POST", f"/v1{path}", json.dumps(body), {"x-api-key": self.secret})
        return closing(connection)

    def _client(self, base_url):
        strict = {"max_retries": 0, "_strict_response_validation": True}
        return {"base_url": base_url, "api_key": self.secret, **strict}


def _trust_nobody():
    """Loading certificates, which plain HTTP never needs, would be most of a test's time."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def model_on(wire, provider, **fields):
    """The name of a new instance on the mock provider."""
    return instance_on(wire, provider, **fields).slug


def make_route(*instances, model="routed"):
    from turing.gateway.models import Route

    route = Route.objects.create(model=model)
    for priority, instance in enumerate(instances):
        route.targets.create(instance=instance, priority=priority)
    return model


def degraded(response):
    """The values of X-Gateway-Degraded."""
    return [value for value in response.headers.get("x-gateway-degraded", "").split(", ") if value]


def held_by_provider(gateway, instance, tokens=None, response_id="resp_1"):
    """Record a response that only its provider stored, as format 1 did."""
    from turing.gateway import state
    from turing.gateway.models import StoredResponse

    place = state.digest(str(gateway.key.pk), response_id)
    StoredResponse.objects.create(digest=place, llm_instance_id=instance.pk, tokens=tokens)
    return response_id
