"""`weebill chat`: a conversation in the terminal."""

from __future__ import annotations

from typing import Any

import click

from weebill.cli.agents.agent_options import (
    AgentOptions,
    agent_options,
    build,
    index_documents,
    open_documents,
)
from weebill.cli.agents.servers import connect_tools
from weebill.cli.display.output import Output
from weebill.cli.inputs.reading import at_a_terminal


@click.command()
@agent_options
def chat(**flags: Any) -> int:
    """Talk with a model, with your own agent, or with a folder of documents.

    \b
    weebill chat
    weebill chat --agent app.py --session support
    weebill chat --docs ~/notes
    weebill chat -m http://127.0.0.1:11434/v1 --model-name qwen3:1.7b
    weebill chat --data expenses.csv
    """
    from weebill.cli.conversation.dialogue import TerminalDialogue
    from weebill.cli.inputs.attachments import read_attachment
    from weebill.cli.repl.loop import Repl
    from weebill.cli.repl.slash_commands import ChatCommands

    out, options = Output(), AgentOptions(**flags)
    attached = [read_attachment(out, path, options.encoding) for path in options.attach]
    docs = open_documents(options)
    live = at_a_terminal() and out.console.is_terminal
    workings = out.console if live else out.status if out.status.is_terminal else None
    app = build(options, docs)
    dialogue = TerminalDialogue(out, app, options, workings=workings, indent="  " if live else "")
    if options.mcp and dialogue.session:
        connect_tools(out, dialogue.session.agent)
    facts = [f"{path.name} attached" for path in options.attach]
    if docs:
        files = index_documents(out, docs)
        facts.append(f"{files:,} document{'' if files == 1 else 's'}")
    commands = ChatCommands(out, dialogue, options, attached)
    return Repl(out, dialogue, commands).run(facts)
