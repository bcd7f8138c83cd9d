"""Turing's own code interpreter."""

from capabilities.descriptor import Capability, Kind, Provider

CODE_INTERPRETER = Capability(
    key="turing-code-interpreter",
    label="Code Interpreter",
    description="Runs Python in Turing's sandbox, with no network, and returns plots and files.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Code",
    function="code_execution",
    opens_files=True,
)
