import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError, call_command

from llm_instances.models import LlmInstance
from tests.support.calls import KEY
from tests.support.dialects import anthropic
from tests.support.live import make_instance
from turing.core.encryption import keyring, unreadable_secrets
from turing.gateway.models import CarriedState

OLD, NEW, LOST = (Fernet.generate_key() for _ in range(3))


def test_after_rotation_the_old_key_can_go(db, rekey):
    rekey(OLD)
    make_instance()
    sealed = keyring().encrypt(b"signature").decode()
    CarriedState.objects.bulk_create(CarriedState(str(n), sealed) for n in range(250))
    rekey(NEW, OLD)
    assert "1 secrets and 250 gateway states" in call_command("rotatekeys")
    rekey(NEW)
    assert LlmInstance.objects.get().api_key == KEY
    assert {keyring().decrypt(row.sealed) for row in CarriedState.objects.all()} == {b"signature"}


def test_a_secret_that_no_key_opens_stops_the_rotation(db, rekey):
    rekey(OLD)
    make_instance()
    rekey(LOST)
    locked = make_instance(title="Locked")
    rekey(NEW, OLD)
    with pytest.raises(CommandError, match=r"Nothing was changed.*Locked"):
        call_command("rotatekeys")
    rekey(OLD)
    assert unreadable_secrets() == [locked]


def test_with_only_a_generated_key_it_says_how(db, rekey):
    rekey()
    with pytest.raises(CommandError, match="turing newkey"):
        call_command("rotatekeys")


def test_stored_responses_are_rotated_too(gateway, provider, rekey):
    rekey(OLD)
    provider.default = anthropic.says("Hi", stream=False)
    responses, model = gateway.openai().responses, make_instance(url=provider.url).slug
    summary = responses.compact(model=model, input="Hello").output
    made = responses.create(model=model, input=summary)
    rekey(NEW, OLD)
    call_command("rotatekeys")
    rekey(NEW)
    assert responses.retrieve(made.id).output_text == "Hi"
    assert responses.create(model=model, input="On", previous_response_id=made.id).output
