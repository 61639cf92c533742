import gzip
import itertools
import threading

import pytest
from models.wire import Answer, set_proxy

from weebill.errors import UsageError
from weebill.research import Fetcher, WebError, is_public

STORY = "The lighthouse at Créac'h was first lit in 1863, and it still guides the ships. " * 4
HTML = f"""<html><head><title>The light</title><script>var secret = 1</script></head><body>
<nav><a href="/">Home</a></nav><article><p>{STORY}</p></article></body></html>"""
NAMES = {"site.test": ["127.0.0.1"], "inside.test": ["10.0.0.7"], "public.test": ["93.184.215.14"]}
NAMES["both.test"] = NAMES["public.test"] + NAMES["inside.test"]
PRIVATE = [
    *("127.0.0.1", "0.0.0.0", "10.0.0.7", "192.168.0.1", "100.64.0.1", "169.254.0.1", "224.0.0.1"),
    *("[::1]", "[fe80::1]", "[fd00::1]", "[::ffff:10.0.0.7]", "[64:ff9b::a00:7]", "[2002:a00:7::]"),
]


def page(body, kind="text/html", **headers):
    return Answer(body, headers={"content-type": kind, **headers})


def fetcher(**options):
    return Fetcher(resolver=lambda host: NAMES.get(host, []), **{"allow": "site.test", **options})


@pytest.fixture
def root(site):
    return f"http://site.test:{site.server_port}"


@pytest.mark.parametrize(
    "answer",
    [
        page(HTML.encode()),
        page(HTML.encode("utf-8-sig"), "text/html; charset=latin-1"),
        page(HTML.encode("latin-1"), "text/html; charset=ISO-8859-1"),
        page(HTML.encode(), "text/html; charset=none"),
        page(HTML.replace("<head>", '<head><meta charset="windows-1252">').encode("cp1252")),
        page(gzip.compress(HTML.encode()), content_encoding="gzip"),
    ],
)
async def test_the_main_text_is_read_from_the_address_that_was_checked(
    site, root, answer, dialled, monkeypatch
):
    set_proxy(monkeypatch, "http://proxy.test")
    site.pages |= {"/old": Answer(status=302, headers={"location": "/new"}), "/new": answer}
    read = await fetcher()(f"{root}/old")
    assert (read.url, read.title, read.text) == (f"{root}/new", "The light", STORY.strip())
    assert (dialled, site.seen[0].headers["host"]) == (["127.0.0.1"] * 2, root[7:])


@pytest.mark.parametrize("host", [*PRIVATE, "inside.test", "both.test", "site.test@inside.test"])
async def test_a_private_address_is_refused_even_after_a_redirect(site, root, host, dialled):
    site.pages["/go"] = Answer(status=307, headers={"location": f"http://{host}/"})
    for url in (f"http://{host}/", f"{root}/go"):
        with pytest.raises(WebError, match="private address"):
            await fetcher()(url)
    assert (dialled, len(site.seen)) == (["127.0.0.1"], 1)


@pytest.mark.parametrize(
    ("host", "allow"), [("public.test", ()), ("inside.test", ["10.0.0.0/8"]), ("inside.test", True)]
)
async def test_a_public_or_allowed_address_is_tried(host, allow, dialled):
    with pytest.raises(WebError, match="no route"):
        await fetcher(allow=allow)(f"http://{host}/")
    assert dialled == NAMES[host]


@pytest.mark.parametrize("url", ["file:///notes.txt", "ftp://site.test/", "site.test", "http://"])
async def test_only_http_is_read(site, root, url):
    site.pages["/go"] = Answer(status=302, headers={"location": "file:///notes.txt"})
    for each in (url, f"{root}/go"):
        with pytest.raises(WebError, match="Only http and https"):
            await fetcher()(each)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (page(itertools.repeat(b"x" * 4096)), "larger than 50,000 bytes"),
        (page(gzip.compress(b"x" * 10**7), content_encoding="gzip"), "larger than"),
        (page(b"not gzip", content_encoding="gzip"), "Cannot read"),
        (page(b"%PDF", "application/pdf"), "application/pdf, not a page of text"),
        (Answer(status=404), "answered 404"),
        (Answer(status=302, headers={"location": "/"}), "redirects more than 5"),
        (Answer(b"half", breaks=True), "Cannot read"),
    ],
)
async def test_what_cannot_be_read_says_why(site, root, answer, words):
    site.pages["/"] = answer
    with pytest.raises(WebError, match=words):
        await fetcher(max_bytes=50_000)(root)


async def test_a_page_that_never_ends_is_given_up(site, root):
    over = threading.Event()
    site.pages["/"] = page(iter(lambda: over.wait(0.02) or b"drip", True))
    with pytest.raises(WebError, match="took more than"):
        await fetcher(timeout=0.2)(root)
    over.set()


@pytest.mark.parametrize("options", [{"allow": ["http://a"]}, {"max_bytes": 0}, {"timeout": 0}])
def test_bad_options_fail_at_once(options):
    with pytest.raises(UsageError):
        Fetcher(**options)


def test_without_a_resolver_an_address_is_judged_by_its_text():
    hosts = [*PRIVATE, "localhost", "a.localhost.", "printer.local", "intranet", "2130706433"]
    hosts += ["0x7f.1", "１０。0。0。7", "%31%30.0.0.7", "10.0.0.7\\@example.org"]
    assert [host for host in hosts if is_public(f"http://{host}/")] == []
    assert is_public("https://example.org/a") and is_public("http://93.184.215.14/")
