"""The forms of instances and accounts, whose fields follow the chosen vendor."""

from typing import Any, TypeVar

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from unfold.widgets import UnfoldAdminSelectWidget

from llm_instances.config_forms import SchemaForm
from llm_instances.models import LlmInstance, ProviderAccount
from llm_instances.models.vendor_login import VendorLogin
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Vendor
from turing.core.admin.widgets import TitledChoiceField

L = TypeVar("L", bound=VendorLogin)

ADVANCED = (
    "wire",
    "slug",
    "timeout_seconds",
    "max_retries",
    "model_rules_json",
    "prices_json",
    "supported_capabilities",
)
FIELDS = (
    "vendor",
    "title",
    "provider_account",
    "api_key",
    "url",
    "model_name",
    "enabled",
    *ADVANCED,
)


class VendorForm(forms.ModelForm[L]):
    """A form of an account or an instance, with a field for each option of its vendor."""

    vendor = forms.ChoiceField(widget=UnfoldAdminSelectWidget)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.adding = self.instance._state.adding
        given = self.data if self.is_bound and self.adding else self.initial
        self.chosen = vendors().get(given.get("vendor", ""))
        self.options = SchemaForm(
            self.chosen.options_schema["properties"] if self.chosen else {},
            self.instance.provider_options_json,
            self.data if self.is_bound else None,
            prefix="option",
        )
        # For someone who may only view the row, the admin leaves the model's fields out.
        if "title" in self.fields:
            self._offer_vendors()
            self.fields["title"].required = False
            if self.chosen:
                self.fit(self.chosen)

    def clean(self) -> None:
        super().clean()
        if self.options.is_valid():
            self.instance.provider_options_json = self.options.config
        else:
            self.add_error(None, "Correct the provider's options.")
        if self.adding and self.chosen and self.chosen.needs_key and not self.has_login():
            self.add_error("api_key", f"{self.chosen.label} needs an API key.")

    def has_login(self) -> bool:
        return bool(self.cleaned_data.get("api_key") or self.data.get("url"))

    def add_error(self, field: str | None, error: Any) -> None:
        # The model blames a field that this form has split into several.
        if isinstance(error, ValidationError) and (named := getattr(error, "error_dict", None)):
            error = {n if n in self.fields else NON_FIELD_ERRORS: e for n, e in named.items()}
        super().add_error(field, error)

    def fit(self, vendor: Vendor) -> None:
        self.fields["url"].widget.attrs["placeholder"] = vendor.base_url
        if not vendor.base_url:
            self.fields["url"].help_text = "The base URL, or a whole endpoint."
        if not vendor.needs_key:
            self.fields["api_key"].help_text = "It can work without one."

    def _offer_vendors(self) -> None:
        offered = [v for v in vendors().values() if not v.script or v is self.chosen]
        offered.sort(key=lambda vendor: vendor.label.lower())
        self._offer("vendor", [("", "Choose a vendor"), *((v.id, v.label) for v in offered)])
        self.fields["vendor"].disabled = not self.adding

    def _offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


class InstanceForm(VendorForm[LlmInstance]):
    wire = forms.ChoiceField(widget=UnfoldAdminSelectWidget, required=False)
    provider_account = TitledChoiceField(
        ProviderAccount.objects.none(),
        required=False,
        empty_label="None: it has its own key",
        help_text=LlmInstance._meta.get_field("provider_account").help_text,
    )

    class Meta:
        model = LlmInstance
        fields = FIELDS
        labels = {"model_name": "Model"}
        help_texts = {
            "title": "The model's name, if left empty.",
            "slug": "Its name in URLs and the API. Made from the title if left empty.",
            "prices_json": "Overrides the list prices, in US dollars, such as "
            '{"inputPerMillion": 3, "outputPerMillion": 15}.',
            "enabled": "Agents cannot call an instance that is switched off.",
        }

    def advanced(self) -> list[forms.BoundField]:
        return [self[name] for name in ADVANCED]

    def advanced_has_errors(self) -> bool:
        return any(name in self.errors for name in ADVANCED)

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        data["title"] = data.get("title") or data.get("model_name", "")[:200]

    def has_login(self) -> bool:
        return super().has_login() or bool(self.cleaned_data.get("provider_account"))

    def fit(self, vendor: Vendor) -> None:
        super().fit(vendor)
        accounts = self.fields["provider_account"]
        assert isinstance(accounts, TitledChoiceField)
        accounts.queryset = ProviderAccount.objects.filter(vendor=vendor.id)
        self._offer("wire", [("", "The vendor's usual"), *((w, w) for w in vendor.wires)])
        self.fields["wire"].help_text = "The protocol. It decides which capabilities there are."
        if vendor.follows_clients:
            self.fields["wire"].help_text += " With none chosen, gateway clients keep their own."
        self.fields["model_name"].widget.attrs |= {"list": "models", "autocomplete": "off"}
        self.fields["supported_capabilities"].widget.attrs["rows"] = 2
        if self.adding:
            self.initial["model_name"] = self.initial.get("model_name") or vendor.default_model
