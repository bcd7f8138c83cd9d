"""Claude on Bedrock's Mantle endpoint, which speaks Messages as Anthropic does."""

import re

from capabilities.target import Abilities
from llm_instances.vendors import aws_hosts
from llm_instances.vendors.base import Endpoint, Http, Vendor
from llm_instances.vendors.bedrock import BEDROCK, Bedrock
from llm_instances.wires.base import Call
from llm_instances.wires.framing import Framing

# Third party: LiteLLM's model list, 1.115, read on 2027-01-03.
_TAKES_SCHEMAS = re.compile(r"claude-(haiku-4-5|mythos)")


class Mantle(Bedrock):
    def default_wire(self, model: str) -> str:
        return "anthropic"

    def abilities(self, endpoint: Endpoint) -> Abilities:
        abilities = super().abilities(endpoint)
        if _TAKES_SCHEMAS.search(endpoint.model):
            return abilities
        return abilities.changed({"unsupported": {"structured-outputs"}})

    def check(self, endpoint: Endpoint) -> None:
        if not re.search(r"claude|^\*$", endpoint.model, re.I):
            raise ValueError(f"{endpoint.model} is not Claude, so its vendor must be bedrock.")
        self.check_login(endpoint)

    def default_url(self, endpoint: Endpoint) -> str:
        return aws_hosts.mantle_url(self.region(endpoint) or aws_hosts.DEFAULT_REGION)

    def base(self, endpoint: Endpoint) -> str:
        return re.sub(r"/anthropic$", self.base_path, super().base(endpoint))

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        return self.on_mantle(endpoint, base, call)

    def signing_name(self, http: Http) -> str:
        return "bedrock-mantle"

    def framing(self, endpoint: Endpoint) -> type[Framing]:
        return Vendor.framing(self, endpoint)

    def list_models(self, endpoint: Endpoint) -> None:
        return None


BEDROCK_MANTLE = Mantle(
    id="bedrock-mantle",
    label="Claude on Bedrock Mantle",
    wires=("anthropic",),
    base_path=aws_hosts.MANTLE_PATH,
    needs_key=False,
    default_model="anthropic.claude-sonnet-5-5",
    options_schema=BEDROCK.options_schema,
    lacks=BEDROCK.lacks,
    price_provider="aws",
)
