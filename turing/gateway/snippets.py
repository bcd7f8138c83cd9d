"""Copy-ready set-up for the clients that people use."""

import json
import shlex


def client_snippets(site_url: str, secret: str, model: str) -> dict[str, str]:
    model = model.replace("*", "MODEL")
    root = site_url.rstrip("/")
    base, key, name = json.dumps(f"{root}/v1"), json.dumps(secret), json.dumps(model)
    hello = '[{"role": "user", "content": "Hello"}]'
    body = f'{{"model": {name}, "messages": {hello}}}'
    claude_code = {
        "ANTHROPIC_BASE_URL": root,
        "ANTHROPIC_AUTH_TOKEN": secret,
        "ANTHROPIC_MODEL": model,
        "ANTHROPIC_DEFAULT_HAIKU_MODEL": model,
    }
    gemini_cli = {"GOOGLE_GEMINI_BASE_URL": root, "GEMINI_API_KEY": secret, "GEMINI_MODEL": model}
    return {
        "OpenAI SDK": (
            "from openai import OpenAI\n\n"
            f"client = OpenAI(base_url={base}, api_key={key})\n"
            f'print(client.responses.create(model={name}, input="Hello").output_text)'
        ),
        "Anthropic SDK": (
            "from anthropic import Anthropic\n\n"
            f"client = Anthropic(base_url={json.dumps(root)}, api_key={key})\n"
            f"messages = {hello}\n"
            f"reply = client.messages.create(model={name}, max_tokens=1024, messages=messages)\n"
            "print(reply.content[-1].text)"
        ),
        "Google SDK": (
            "from google import genai\n\n"
            f'options = {{"base_url": {json.dumps(root)}}}\n'
            f"client = genai.Client(api_key={key}, http_options=options)\n"
            f'print(client.models.generate_content(model={name}, contents="Hello").text)'
        ),
        "Claude Code": f"{_exports(claude_code)}claude",
        "Gemini CLI": f"{_exports(gemini_cli)}gemini",
        "Codex": (
            f"# ~/.codex/config.toml; then run: TURING_API_KEY={secret} codex\n"
            f'model = {name}\nmodel_provider = "turing"\n\n'
            f'[model_providers.turing]\nname = "Turing"\nbase_url = {base}\n'
            'env_key = "TURING_API_KEY"\nwire_api = "responses"'
        ),
        "curl": (
            f"curl -i {shlex.quote(f'{root}/v1/chat/completions')} \\\n"
            f"  -H 'Authorization: Bearer {secret}' \\\n"
            f"  -d {shlex.quote(body)}"
        ),
    }


def _exports(variables: dict[str, str]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
