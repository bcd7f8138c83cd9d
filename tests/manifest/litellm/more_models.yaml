model_list:
  - model_name: mistral
    litellm_params: {model: mistral/mistral-large-latest, api_base: os.environ/MOCK}
  - model_name: deepseek
    litellm_params: {model: deepseek/deepseek-chat, api_base: os.environ/MOCK}
  - model_name: kimi
    litellm_params: {model: moonshot/kimi-k2, api_base: os.environ/MOCK}
  - model_name: openrouter/*
    litellm_params:
      model: openrouter/*
      api_base: os.environ/MOCK
      extra_headers: {X-Title: title-LITERALSECRET}
  - model_name: groq-llama
    litellm_params: {model: groq/llama-3.3-70b-versatile, api_base: os.environ/MOCK}
  - model_name: grok
    litellm_params: {model: xai/grok-4, api_base: os.environ/MOCK, api_key: xai-LITERALSECRET}
  - model_name: grok-mini
    litellm_params: {model: xai/grok-4-mini, api_base: os.environ/MOCK, api_key: xai-LITERALSECRET}
  - model_name: together
    litellm_params: {model: together_ai/meta-llama/Llama-4, api_base: os.environ/MOCK}
  - model_name: local
    litellm_params: {model: ollama_chat/qwen3:8b, api_base: os.environ/MOCK, num_ctx: 16384}
  - model_name: in-house
    litellm_params:
      model: openai/acme/tuned-70b
      api_base: os.environ/MOCK
      api_key: none
      input_cost_per_token: 1.5e-6
      output_cost_per_token: "0.000004"
  - model_name: vllm
    litellm_params: {model: hosted_vllm/spare, api_base: os.environ/MOCK, order: 2}
  - model_name: vllm
    litellm_params: {model: hosted_vllm/main, api_base: os.environ/MOCK, order: 1}
  - model_name: 2025.10
    litellm_params: {model: snapshot, custom_llm_provider: openai, api_base: os.environ/MOCK}
  - model_name: sonar
    litellm_params: {model: perplexity/sonar, api_base: os.environ/MOCK}
