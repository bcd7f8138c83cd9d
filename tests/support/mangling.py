"""Send the gateway a body that is broken in one place at a time."""

import random
from copy import deepcopy

import httpx

BLAMES = ("invalid_request_error", "INVALID_ARGUMENT")
JUNK = (None, True, -1, 1.5, 10**30, "", "x", "\n\0", [], [None], [[]], {}, {"type": 7}, {"a": {}})


def places(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    for name, item in inner:
        yield value, name
        if isinstance(item, dict | list):
            yield from places(item)


def statuses_when_mangled(gateway, path, whole, model, seed):
    """Each refusal must blame the request."""
    dice, statuses = random.Random(seed), set()
    with httpx.Client(headers={"x-api-key": gateway.secret}, verify=False) as http:
        for _ in range(60):
            body = deepcopy(whole)
            holder, name = dice.choice([*places(body)])
            holder[name] = dice.choice(JUNK)
            response = http.post(f"{gateway.url}/v1{path}", json=body | {"model": model})
            statuses.add(response.status_code)
            # A mangled schema may be one that the mock's answer does not fit.
            if response.status_code != 200 and "invalid_output" not in response.text:
                error = response.json()["error"]
                assert error.get("type", error.get("status")) in BLAMES, (name, holder)
    return statuses
