"""From LiteLLM's config.yaml to Turing's configuration file."""
