"""The browser side: models in a page, tools of the page, and the bridge to its JavaScript.

It can be imported anywhere. What needs a page says so when it is used without one.
"""

# Those imported `as` themselves are private: lower layers find them through `core.platform`.
from weebill.browser.channel import PageError, call_page, expose, stream_page
from weebill.browser.fetch import FetchTransport as FetchTransport
from weebill.browser.page_reading import page_tools
from weebill.browser.providers import provide as provide
from weebill.browser.providers import provide_embedder as provide_embedder
from weebill.browser.store import local_store as local_store
from weebill.browser.tasks import task_model as task_model
from weebill.browser.toolboxes import js_tools, webmcp_tools

__all__ = [
    "PageError",
    "call_page",
    "expose",
    "js_tools",
    "page_tools",
    "stream_page",
    "webmcp_tools",
]
