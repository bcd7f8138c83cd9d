"""What Azure's two hosts share: logins, and models that go by a deployment's name."""

from typing import ClassVar

from capabilities.catalog.properties import text
from capabilities.descriptor import schema
from llm_instances.vendors import entra
from llm_instances.vendors.base import DESTINATION, Endpoint, Http, Vendor
from llm_instances.vendors.retirements import Retirement, announced
from llm_instances.wires.errors import ProviderError

_ID = r"^[A-Za-z0-9.-]+$"
_HTTPS = r"^https://[A-Za-z0-9.:-]+/?$"

OPTIONS = schema(
    baseModel=text("Base model", "The deployment's model, if its name does not say."),
    deploymentType=text(
        "Deployment type",
        "It changes the price, and no reply shows it. If empty, calls are priced as global.",
        enum=["global", "data-zone-us", "data-zone-eu", "regional", "provisioned"],
    ),
    login=text(
        "Login",
        "With entra, the key is a client secret. With no key, the server's identity is used.",
        enum=["key", "entra"],
    )
    | DESTINATION,
    tenantId=text("Tenant id", "For Entra, with a secret.", pattern=_ID) | DESTINATION,
    clientId=text("Client id", "The application's, or a managed identity's.", pattern=_ID)
    | DESTINATION,
    authorityUrl=text("Authority", "Entra's, in a national cloud.", pattern=_HTTPS) | DESTINATION,
    scope=text("Scope", "The token's, in a national cloud.", pattern=r"^[!-~]+$") | DESTINATION,
)


class Azure(Vendor):
    entra_scope: ClassVar[str]
    entra_role: ClassVar[str]

    def billed_as(self, endpoint: Endpoint, answered: str) -> tuple[str, ...]:
        base = base_model(endpoint)
        # A reply may only repeat the deployment's name, which says nothing of its model.
        return (base,) if answered == endpoint.model else (answered, base)

    def retirement(self, endpoint: Endpoint) -> Retirement | None:
        return announced(self.id, base_model(endpoint))

    def billed_region(self, endpoint: Endpoint) -> str:
        kind = endpoint.options.get("deploymentType") or ""
        return "" if kind == "global" else kind

    def price_doubt(self, endpoint: Endpoint) -> str:
        if endpoint.options.get("deploymentType"):
            return ""
        return (
            "Its deployment type is unknown, so it is priced as global. Other types cost more. "
            "Set the type that Azure's portal shows."
        )

    def file_store(self, endpoint: Endpoint) -> object:
        return self.id, self.base(endpoint)  # the resource, whichever of its keys opens it

    async def sign(self, endpoint: Endpoint, http: Http, payload: bytes) -> None:
        if uses_entra(endpoint):
            token = await entra.token_for(endpoint, self.entra_scope)
            http.headers["authorization"] = f"Bearer {token}"

    def check(self, endpoint: Endpoint) -> None:
        super().check(endpoint)
        given = endpoint.options.keys()
        if not uses_entra(endpoint) and given & {"tenantId", "clientId", "authorityUrl", "scope"}:
            raise ValueError('Its Entra options apply only if the option "login" is "entra".')
        if uses_entra(endpoint) and endpoint.api_key and not given >= {"tenantId", "clientId"}:
            raise ValueError('An Entra client secret needs the options "tenantId" and "clientId".')

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        if error.status in (401, 403) and uses_entra(endpoint):
            return f"Check the Entra login, and that it has the role {self.entra_role}."
        if error.status == 404:
            return "Check the instance's URL, and that its model name is a deployment's name."
        return super().explain(endpoint, error)


def base_model(endpoint: Endpoint) -> str:
    return endpoint.options.get("baseModel") or endpoint.model


def uses_entra(endpoint: Endpoint) -> bool:
    return endpoint.options.get("login") == "entra"
