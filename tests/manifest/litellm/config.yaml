include:
  - more_models.yaml

credential_list:
  - credential_name: azure_sweden
    credential_values:
      api_key: os.environ/AZURE_KEY
      api_base: os.environ/MOCK
      api_version: "2025-04-01-preview"

x-claude: &claude
  api_key: os.environ/CLAUDE_KEY
  api_base: os.environ/MOCK

model_list:
  - model_name: gpt-4o
    litellm_params: {model: azure/chat-eu, litellm_credential_name: azure_sweden, weight: 0.75}
    model_info: {base_model: azure/gpt-4o}
  - model_name: gpt-4o
    litellm_params: {model: azure/chat-eu-2, litellm_credential_name: azure_sweden, weight: 0.25}
  - model_name: gpt-4.1
    litellm_params:
      model: azure/gpt-4.1
      litellm_credential_name: azure_sweden
      rpm: 2
      tpm: 1_000_000
  - model_name: o3
    litellm_params: {model: azure/responses/o3, litellm_credential_name: azure_sweden}
  - model_name: embed
    litellm_params: {model: azure/embedder, litellm_credential_name: azure_sweden}
    model_info: {mode: embedding}
  - model_name: sonnet
    litellm_params: {<<: *claude, model: anthropic/claude-sonnet-4-6, timeout: 90, max_retries: 0}
  - model_name: haiku
    litellm_params: {<<: *claude, model: claude-haiku-4-5, temperature: 0.2}
  - model_name: opus
    litellm_params:
      <<: *claude
      model: anthropic/claude-opus-4-6
      max_budget: 250
      budget_duration: 30d
  - model_name: claude-*
    litellm_params: {<<: *claude, model: anthropic/claude-*}
  - model_name: bedrock-claude
    litellm_params:
      model: bedrock/eu.anthropic.claude-sonnet-4-6-v1:0
      aws_region_name: eu-west-1
      aws_bedrock_runtime_endpoint: os.environ/MOCK
      aws_access_key_id: AKIALITERALSECRET
      aws_secret_access_key: aws-LITERALSECRET
  - model_name: nova
    litellm_params:
      model: bedrock/converse/eu.amazon.nova-pro-v1:0
      api_base: os.environ/MOCK
      api_key: os.environ/BEDROCK_KEY
  - model_name: gemini-flash
    litellm_params: {model: gemini/gemini-2.5-flash, api_base: os.environ/MOCK}
  - model_name: gemini-pro
    litellm_params:
      model: vertex_ai/gemini-2.5-pro
      vertex_project: acme-prod
      vertex_location: os.environ/GCP_REGION
      api_base: os.environ/MOCK
      api_key: os.environ/VERTEX_TOKEN
  - model_name: rerank
    litellm_params: {model: cohere/rerank-v3.5, api_key: cohere-LITERALSECRET}

router_settings:
  routing_strategy: simple-shuffle
  num_retries: 1
  model_group_alias:
    gpt-4: gpt-4o
    smart: {model: opus, hidden: true}
  fallbacks:
    - mistral: [deepseek]
    - deepseek: [claude-haiku-4-5, gone]
  context_window_fallbacks: [{haiku: [sonnet]}]

litellm_settings:
  request_timeout: 6000
  success_callback: [langfuse]
  max_budget: 1000
  budget_duration: 1mo

general_settings:
  master_key: sk-LITERALSECRET-0123
  database_url: postgres://litellm:LITERALSECRET@db/litellm

environment_variables:
  GCP_REGION: europe-west4
  LANGFUSE_SECRET_KEY: LITERALSECRET
