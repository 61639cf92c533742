import contextlib
import threading

import openai
import pytest

from weebill.server import asgi_app
from weebill.server.listening import listen, url_of, uvicorn_for


@pytest.fixture
def host():
    """Runs an ASGI application on a free port of loopback, and gives its address."""
    with contextlib.ExitStack() as stack:

        def host(app):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            server = uvicorn_for(app)
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return url_of(listener)

        yield host


@pytest.fixture
def serve(host):
    return lambda *apps, models=(), **options: host(asgi_app(apps, models=models, **options))


@pytest.fixture
def connect(serve):
    """The official client of a new server. It checks every answer against OpenAI's types."""
    with contextlib.ExitStack() as stack:

        def connect(*apps, **options):
            client = openai.OpenAI(
                base_url=f"{serve(*apps, **options)}/v1",
                api_key=options.get("api_key", "unused"),
                max_retries=0,
                _strict_response_validation=True,
            )
            return stack.enter_context(client)

        yield connect
