"""Tools: from a function to a schema, and from a checked call to a result."""

from weebill.core.errors import ToolError
from weebill.core.messages import Approval
from weebill.tools.approval import ApprovalRequest
from weebill.tools.context import ToolContext
from weebill.tools.definition import Tool, tool
from weebill.tools.direct import call_tool
from weebill.tools.examples import Example
from weebill.tools.policy import Policy
from weebill.tools.results import ToolOutput
from weebill.tools.terminal_approver import ask_in_terminal
from weebill.tools.toolbox import Toolbox

__all__ = [
    "Approval",
    "ApprovalRequest",
    "Example",
    "Policy",
    "Tool",
    "ToolContext",
    "ToolError",
    "ToolOutput",
    "Toolbox",
    "ask_in_terminal",
    "call_tool",
    "tool",
]
