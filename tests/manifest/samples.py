SMALL = """\
version: 1
instances:
  claude:
    title: Claude
    vendor: anthropic
    modelName: claude-sonnet-5-6
    gates:
      anthropic-web-search: true
agents:
  helper:
    title: Helper 😀
    llmInstances: [claude]
    nativeCapabilities: [anthropic-web-search]
    systemPrompt: |
      Be brief.
      Keep ${HOME} as it is.
"""

FULL = """\
version: 1
instances:
  claude: &claude
    title: Claude
    vendor: anthropic
    modelName: claude-sonnet-5-6
    apiKey: ${KEY}
    pricesJson: {inputPerMillion: 1e-7, outputPerMillion: 2}
    gates:
      anthropic-web-search: {enabled: true, configJson: {maxUses: 3}}
      anthropic-mcp:
        enabled: true
        configJson:
          serverUrl: https://tools.example/mcp
          authToken: ${GATE_TOKEN}
  a-b: {title: One, vendor: openai, modelName: text-embedding-3-small, apiKey: "${KEY}"}
  a_b: {<<: *claude, title: Two, apiKey: "${TOKEN}", gates: {}}
routes:
  openai/smart:
    targets: [{llmInstance: claude, weight: 3}, {llmInstance: a_b}]
  plain:
    llmInstances: [claude, a-b]
customTools:
  lookup: {url: "https://one.example", authToken: "${TOKEN}"}
  lookup (2): {name: lookup, url: "https://two.example", method: get}
mcpServers:
  shop: {title: Shop, url: "https://shop.example/mcp", authToken: "${TOKEN}"}
  files: {title: Files, command: no-such-program, args: [--port, 80], env: {A: "${KEY}", B: "${TOKEN}"}}
knowledgeBases:
  manual: {title: Manual, embeddingInstance: a-b}
agents:
  helper:
    title: Helper
    llmInstances: [claude, a_b]
    nativeCapabilities: [anthropic-web-search]
    temperature: 0.5
    customTools: [lookup (2)]
    mcpServers: [shop, files]
    mcpToolsJson: {shop: [buy]}
    knowledgeBases: [manual]
  legacy: {title: Legacy, llmInstances: [a-b]}
"""  # noqa: E501

SECRETS = {"KEY": "sk-hidden-key", "TOKEN": "hidden-token", "GATE_TOKEN": "hidden-gate"}
