"""Lists and fetches files on huggingface.co, or on the mirror in HF_ENDPOINT.

huggingface_hub supplies the token, the addresses, rate limits and its cache. Its own downloader is
not used, since that can neither be cancelled nor take up what another process left.
"""

import asyncio
import contextlib
import hashlib
import logging
import os
import shutil
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import httpx2
import huggingface_hub  # Loads each of its parts only when it is used.

from weebill.core.bridge import call_blocking
from weebill.engine.errors import DownloadFailed
from weebill.models.addresses import is_loopback, without_secrets
from weebill.models.transport import seconds_until

_SILENCE_SECONDS = 60
_PAUSES = (0.2, 1, 4)  # Before each new try, while no try gains a byte.
_LONGEST_WAIT = 300  # The hub counts requests over five minutes.
_MOST_PAGES = 20


@dataclass(frozen=True)
class RemoteFile:
    repo: str
    path: str
    size: int
    digest: str
    """SHA-256 for a large file; git's own hash for a small one."""
    url: str | None = None
    """Of a file that is not on the hub."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


async def list_files(repo: str) -> list[RemoteFile]:
    files = []
    url = f"{endpoint()}/api/models/{repo}/tree/main?recursive=true"
    for _ in range(_MOST_PAGES):
        response = await _page(repo, url)
        try:
            files += [
                RemoteFile(repo, item["path"], int(item["size"]), (item.get("lfs") or item)["oid"])
                for item in response.json()
                if item["type"] == "file"
            ]
        except (ValueError, LookupError, TypeError):
            raise DownloadFailed(
                f"{without_secrets(endpoint())} did not answer as a model hub does. "
                "Check HF_ENDPOINT, and whether this network wants you to sign in."
            ) from None
        url = response.links.get("next", {}).get("url", "")
        if not url.startswith(f"{endpoint()}/"):  # The token goes to no other host.
            break
    return files


async def fetch(file: RemoteFile, target: Path, progress: Callable[[int], None]) -> None:
    """Leave the verified file at `target`, going on from whatever is there already."""
    if not (target.exists() or file.url):
        await call_blocking(lambda: _take_from_cache(file, target), own_thread=True)
    # What was there before may be of an older revision, so it earns one fresh start.
    for _ in range(2 if size_of(target) else 1):
        await _complete(file, target, progress)
        if await call_blocking(lambda: _matches(file, target), own_thread=True):
            progress(file.size)
            return
        target.unlink()
    raise DownloadFailed(
        f"{file.repo}/{file.path} arrived damaged: its checksum is not the one that is listed. "
        "It was deleted. Try again."
    )


def size_of(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


async def _complete(file: RemoteFile, target: Path, progress: Callable[[int], None]) -> None:
    if not target.exists():
        target.touch()
    failures = furthest = 0
    while size_of(target) < file.size:
        try:
            await _append(file, target, progress)
        except DownloadFailed as error:
            failures = 0 if size_of(target) > furthest else failures + 1
            furthest = max(furthest, size_of(target))
            await _pause_or_raise(error, failures)


async def _page(repo: str, url: str) -> httpx2.Response:
    failures = 0
    while True:
        try:
            async with _get(repo, url) as response:
                await response.aread()
            return response
        except DownloadFailed as error:
            await _pause_or_raise(error, failures)
            failures += 1


async def _pause_or_raise(error: DownloadFailed, failures: int) -> None:
    passing = error.status is None or error.status in (408, 429) or error.status >= 500
    if not passing or failures >= len(_PAUSES) or (error.retry_after or 0) > _LONGEST_WAIT:
        raise error
    if error.retry_after:
        logging.getLogger("weebill").warning("%s Waiting until then.", error)
    await asyncio.sleep(error.retry_after or _PAUSES[failures])


async def _append(file: RemoteFile, target: Path, progress: Callable[[int], None]) -> None:
    done = size_of(target)
    url = file.url or huggingface_hub.hf_hub_url(file.repo, file.path, endpoint=endpoint())
    headers = {"accept-encoding": "identity"} | ({"range": f"bytes={done}-"} if done else {})
    async with _get(file.repo, url, headers) as response:
        if response.status_code != 206:  # It sends the whole file.
            done = 0
        with target.open("ab" if done else "wb") as output:
            async for chunk in response.aiter_bytes():
                done += output.write(chunk)
                if done > file.size:
                    return  # Not the file that was listed; the checksum will say so.
                progress(done)
    if done < file.size:
        raise DownloadFailed(f"The download of {file.repo}/{file.path} ended early. Try again.")


@contextlib.asynccontextmanager
async def _get(
    repo: str, url: str, headers: dict[str, str] | None = None
) -> AsyncIterator[httpx2.Response]:
    from huggingface_hub.utils import get_token_to_send  # type: ignore[attr-defined]

    on_hub = url.startswith(f"{endpoint()}/")
    hub = without_secrets(endpoint() if on_hub else urljoin(url, "/")).rstrip("/")
    token = get_token_to_send(None) if on_hub else None
    # A token that has expired is refused even for a public model.
    tries = [{"authorization": f"Bearer {token}"}, {}] if token else [{}]
    try:
        async with _client(url) as client:
            for signed in tries:
                sent = (headers or {}) | signed
                async with client.stream(
                    "GET", url, headers=sent, follow_redirects=True
                ) as response:
                    if response.is_success:
                        yield response
                        return
                if response.status_code != 401:
                    break
            raise _refusal(hub, repo, response, on_hub)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise DownloadFailed(
            f"Cannot fetch {repo} from {hub} ({str(error) or type(error).__name__}). "
            + _advice(error)
        ) from None


def _advice(error: Exception) -> str:
    if "certificate" in str(error).lower():
        return "If this network inspects TLS, name its certificate authority in SSL_CERT_FILE."
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return "Check the network, HTTPS_PROXY and HF_ENDPOINT; `weebill doctor` shows them."
    return "What has arrived is kept for the next try."


def _client(url: str) -> httpx2.AsyncClient:
    timeout = httpx2.Timeout(_SILENCE_SECONDS, connect=15)
    try:
        # Given a transport, the client takes no proxy from the environment.
        direct = httpx2.AsyncHTTPTransport() if is_loopback(url) else None
        return httpx2.AsyncClient(timeout=timeout, transport=direct)
    except (OSError, ValueError, ImportError) as error:
        raise DownloadFailed(
            f"The proxy or certificate settings in the environment cannot be used: {error}"
        ) from None


def _refusal(hub: str, repo: str, response: httpx2.Response, on_hub: bool) -> DownloadFailed:
    from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

    status, limit = response.status_code, parse_ratelimit_headers(response.headers)
    wait = seconds_until(response.headers.get("retry-after", ""))
    if wait is None and limit and status == 429:
        wait = limit.reset_in_seconds
    when = f"in {wait:.0f} s" if wait else "later"
    message = f"{hub} answered {status} for {repo}. Try again {when}."
    error = DownloadFailed(message, status=status, retry_after=wait)
    if error._refused:
        advice = " Check the name; for a gated or private model, set a valid HF_TOKEN." * on_hub
        return DownloadFailed(f"{hub} refused {repo} ({status}).{advice}", status=status)
    return error


def _take_from_cache(file: RemoteFile, target: Path) -> None:
    """Another Hugging Face library may have fetched it already."""
    with contextlib.suppress(OSError, ValueError):
        cached = huggingface_hub.try_to_load_from_cache(file.repo, file.path)
        if isinstance(cached, str) and os.path.getsize(cached) == file.size:
            try:
                os.link(os.path.realpath(cached), target)
            except OSError:
                shutil.copyfile(cached, target)


def _matches(file: RemoteFile, target: Path) -> bool:
    large = len(file.digest) == 64
    hasher = hashlib.sha256() if large else hashlib.sha1(b"blob %d\0" % file.size)
    with target.open("rb") as content:
        return hashlib.file_digest(content, lambda: hasher).hexdigest() == file.digest
