"""For each extra: a module that it brings, and a use of it that contacts nothing."""

EXTRAS = {
    "documents": (
        "docx",
        "import asyncio, pathlib, tempfile, weebill\n"
        "with tempfile.TemporaryDirectory() as folder:\n"
        "    pathlib.Path(folder, 'empty.docx').write_bytes(b'PK')\n"
        "    print(asyncio.run(weebill.documents(folder).index()).skipped['empty.docx'])",
    ),
    "mcp": ("mcp", "from weebill.mcp import MCPTools, serve"),
    "otel": ("opentelemetry", "from weebill.otel import OpenTelemetry\nOpenTelemetry()"),
    "ray": (
        "ray",
        "from weebill import Agent\nfrom weebill.fleet.cluster import Cluster\n"
        "Cluster('auto', Agent())",
    ),
    "research": ("ddgs", "from weebill.research import researcher\nresearcher()"),
    "serve": ("cachetools", "from weebill.server import asgi_app\nasgi_app()"),
    "teach": (
        "peft",
        "from weebill.cli import main\nmain(['teach', 'absent.py', '-o', 'out.gguf'])",
    ),
}


def install_command(extra: str) -> str:
    return f'pip install "weebill[{extra}]"'
