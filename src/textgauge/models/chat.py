"""The client of any service that speaks OpenAI's chat protocol. It gives a model's reply, or it stops."""

import hashlib
import ipaddress
import json
import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from textgauge.core.errors import InputError, WarningRecord, import_extra, listing
from textgauge.core.options import require_range
from textgauge.io.cache import Cache
from textgauge.io.download import cache_folder
from textgauge.models.chat_replies import FailedRequest, Reply, read_answer

OPENAI_URL = "https://api.openai.com/v1"

_CACHE_FORMAT = 2  # Format 1 kept no ending and no usage, so its replies may be broken off or half-read.
_CACHE_NAMESPACE = "chat replies"
_FIRST_PAUSE, _FIRST_RATE_PAUSE, _LONGEST_OWN_PAUSE, _LONGEST_ASKED_PAUSE = 1.0, 15.0, 60.0, 600.0
_HEAD_START = 1.0  # seconds in which the first request is alone, so that a wrong key is tried once
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# No tokenizer gets more letters into its average token, and no context is smaller than this many tokens.
_MOST_LETTERS_PER_TOKEN, _LEAST_CONTEXT = 8, 256


class ServiceFault(InputError):
    """The service gave no reply of the model's. That says nothing about the model, so it is never scored."""


class MissingKey(InputError):
    """The service needs a key, and its variable is not set."""


@dataclass(frozen=True, kw_only=True)
class ChatOptions:
    """The options of an engine or a metric that asks a model."""

    model: str
    base_url: str | None = None  # by default OPENAI_BASE_URL
    key_variable: str | None = None  # by default OPENAI_API_KEY, for the service that it belongs to
    temperature: float | None = None  # by default 0, or the model's own if it takes no other
    max_tokens: int | None = None
    reasoning_effort: str | None = None
    timeout: float = 300.0  # seconds of silence
    retries: int = 3
    concurrency: int = 4
    cache: bool = True


class _AcceptedSettings(NamedTuple):
    """What a model accepts. OpenAI's reasoning models refuse both of the usual settings."""

    takes_temperature: bool = True
    limit_name: str = "max_tokens"


class ChatClient:
    """Asks one model of one service. Threads can share it. After a ServiceFault it sends nothing more."""

    def __init__(self, options: ChatOptions, *, default_url: str | None = None) -> None:
        _check(options)
        self.options = options
        self._address = _address(options.base_url or os.environ.get("OPENAI_BASE_URL") or default_url)
        default_service = os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        self._is_default_service = _origin(self._address.geturl()) == _origin(
            default_service
        )  # of the OPENAI_ variables
        self._key_variable = options.key_variable or ("OPENAI_API_KEY" if self._is_default_service else None)
        self._key = self._read_key()
        self._openai = import_extra("openai", extra="llm", needed_by="asking a language model")
        self._client = self._connect()
        self._accepted, self._fault = _AcceptedSettings(), ""
        self._stopped, self._answered, self._first = threading.Event(), threading.Event(), threading.Lock()
        self._replies: list[Reply] = []  # without their texts
        self._cache_warnings: list[WarningRecord] = []
        self._cache = Cache(cache_folder(), self._cache_warnings.append) if options.cache else None

    @property
    def service(self) -> str:
        """The address, without any password or key that it holds."""
        version = urlencode([pair for pair in parse_qsl(self._address.query) if pair[0] == "api-version"])
        return self._address._replace(netloc=self._address.netloc.rpartition("@")[2], query=version).geturl()

    def ask(self, system: str, prompt: str) -> Reply:
        """Return the model's reply, which may be cut off or a refusal. Without one, raise ServiceFault."""
        key = self._cache_key(system, prompt)
        if (reply := self._cached_reply(key)) is None:
            reply = self._fresh_reply(system, prompt)
            if self._cache is not None and reply.ending == "stop" and reply.text.strip():
                self._cache.put(_CACHE_NAMESPACE, {key: json.dumps(asdict(reply)).encode()})
        self._replies.append(replace(reply, text="", whole_text=""))
        return reply

    def settings(self) -> Mapping[str, object]:
        """Return what to record with results: the settings and what the replies so far say, but no secret."""
        fresh = [reply for reply in self._replies if not reply.is_cached]
        is_left_to_model = any(reply.temperature is None for reply in self._replies)
        return {
            "model": self.options.model,
            "base_url": self.service,
            "temperature": None if is_left_to_model else self.options.temperature or 0.0,
            "max_tokens": self.options.max_tokens,
            "reasoning_effort": self.options.reasoning_effort,
            "model_versions": dict(sorted(self._versions().items())),
            "cached_replies": len(self._replies) - len(fresh),
            "prompt_tokens": sum(reply.prompt_tokens or 0 for reply in fresh),
            "completion_tokens": sum(reply.completion_tokens or 0 for reply in fresh),
        }

    def warnings(self) -> Iterator[WarningRecord]:
        """Yield the warnings about the replies so far."""
        if len(versions := self._versions()) > 1:
            message = (
                f"the replies come from several models ({listing(sorted(versions))}). Name one version as "
                "the model, or set cache=false."
            )
            yield WarningRecord(message, "model-versions")
        if any(reply.temperature is None for reply in self._replies):
            message = (
                f"{self.options.model} refuses temperature 0, so its replies may differ from run to run."
            )
            yield WarningRecord(message, "temperature")
        yield from self._cache_warnings[:1]  # Several threads may fail at once.

    def _versions(self) -> Counter[str]:
        return Counter(reply.model for reply in self._replies if reply.model)

    def _read_key(self) -> str:
        variable = self._key_variable
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and (
            self.options.key_variable or (variable and self._address.hostname == "api.openai.com")
        ):
            raise MissingKey(f"{variable} is not set. Set it to the service's key.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} has characters that no key has. Copy the key again.")
        return key

    def _connect(self) -> Any:
        # A redirect or a proxy would take the text to a place that the user has not named.
        host = self._address.netloc.rpartition("@")[2]
        transport = self._openai.DefaultHttpxClient(
            follow_redirects=False,
            mounts={f"all://{host}": None} if _is_loopback(self._address) else None,
            event_hooks={"request": [self._set_credentials]},
        )
        return self._openai.OpenAI(
            api_key="unused",
            base_url=self._address._replace(query="").geturl(),
            default_query=dict(parse_qsl(self._address.query)),
            timeout=self.options.timeout,
            max_retries=0,
            http_client=transport,
        )

    def _set_credentials(self, request: Any) -> None:
        """Replace the headers that the library adds from OPENAI_ variables, which are for one service."""
        password = request.headers.get("authorization") if self._address.username else None
        for name in list(request.headers):
            if name == "authorization" or not (
                self._is_default_service or name in _PLAIN_HEADERS or "stainless" in name
            ):
                del request.headers[name]
        if authorization := password or (self._key and f"Bearer {self._key}"):
            request.headers["authorization"] = authorization
        is_azure = "api-version=" in self._address.query or str(self._address.hostname).endswith(".azure.com")
        if self._key and is_azure:
            request.headers["api-key"] = self._key

    def _fresh_reply(self, system: str, prompt: str) -> Reply:
        if not self._first.acquire(blocking=False):
            self._answered.wait(_HEAD_START)
        try:
            reply = self._send_as_accepted(system, prompt)
            if self._is_cut(reply, system, prompt):
                raise FailedRequest(
                    f"cut the prompt to {reply.prompt_tokens:,} tokens, so the model did not see all of it. "
                    "Raise the server's context size, which for Ollama is OLLAMA_CONTEXT_LENGTH"
                )
        except FailedRequest as failure:
            remedy = self._key_remedy() if failure.status in (401, 403) else ""
            self._fault = self._fault or f"{self.service} {failure}.{remedy}"
            self._stopped.set()
            raise ServiceFault(self._fault) from None
        finally:
            self._answered.set()
        return reply

    def _key_remedy(self) -> str:
        if self._key:
            return f" Check the key in {self._key_variable}."
        if self._key_variable:
            return f" Set {self._key_variable} to the service's key."
        return " No key was sent, as OPENAI_API_KEY is for another service. Add key_variable=NAME."

    def _send_as_accepted(self, system: str, prompt: str) -> Reply:
        """Ask with the known settings, and with others if the model refuses one that is our choice."""
        accepted = self._accepted
        while True:
            try:
                reply = self._send_with_retries(system, prompt, accepted, self.options.max_tokens)
            except FailedRequest as failure:
                if (other := self._fallback(accepted, failure)) is None:
                    raise
                accepted = other
            else:
                self._accepted = accepted
                return reply

    def _fallback(self, accepted: _AcceptedSettings, failure: FailedRequest) -> _AcceptedSettings | None:
        if failure.status not in (400, 422) or failure.blames_input:
            return None
        # A gateway may not say which parameter it refuses.
        has_old_limit = self.options.max_tokens is not None and accepted.limit_name == "max_tokens"
        if has_old_limit and failure.parameter in ("max_tokens", None):
            return accepted._replace(limit_name="max_completion_tokens")
        has_our_temperature = self.options.temperature is None and accepted.takes_temperature
        if has_our_temperature and failure.parameter in ("temperature", None):
            return accepted._replace(takes_temperature=False)
        return None

    def _send_with_retries(
        self, system: str, prompt: str, accepted: _AcceptedSettings, limit: int | None
    ) -> Reply:
        """Repeat a request while its fault may pass."""
        temperature = (self.options.temperature or 0.0) if accepted.takes_temperature else None
        settings = {
            "temperature": temperature,
            accepted.limit_name: limit,
            "reasoning_effort": self.options.reasoning_effort,
        }
        attempt = 0
        while not self._stopped.is_set():
            try:
                return replace(self._send(system, prompt, settings), temperature=temperature)
            except FailedRequest as failure:
                if not failure.may_pass or attempt == self.options.retries:
                    raise
                # Rate limits are per minute, so the first three pauses outlast one.
                first = _FIRST_RATE_PAUSE if failure.status == 429 else _FIRST_PAUSE
                backoff = min(first * 2**attempt, _LONGEST_OWN_PAUSE)
                seconds = backoff if failure.retry_after is None else failure.retry_after
                if seconds > _LONGEST_ASKED_PAUSE:
                    raise FailedRequest(f"{failure}. It asks for a pause of {seconds:,.0f} s") from None
                self._pause(seconds)
                attempt += 1
        raise ServiceFault(self._fault)

    def _pause(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def _send(self, system: str, prompt: str, settings: Mapping[str, object]) -> Reply:
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.options.model,
                messages=[{"role": "system", "content": system}, {"role": "user", "content": prompt}],
                extra_body={name: value for name, value in settings.items() if value is not None},
            ).http_response
        except self._openai.APIStatusError as error:
            response = error.response
        except self._openai.APITimeoutError:
            cause = f"did not answer within {self.options.timeout:g} s. Raise timeout, or lower concurrency"
            raise FailedRequest(cause, may_pass=True) from None
        except self._openai.APIConnectionError:
            cause = "cannot be reached, or closed the connection. Check the address, and that the server runs"
            raise FailedRequest(cause, may_pass=True) from None
        return read_answer(response.status_code, response.headers, response.text, key=self._key)

    def _is_cut(self, reply: Reply, system: str, prompt: str) -> bool:
        """Tell whether the prompt was cut to the context or half of it, as only Ollama's count shows."""
        if (tokens := reply.prompt_tokens) is None:
            return False
        least = sum(map(str.isalnum, system + prompt)) / _MOST_LETTERS_PER_TOKEN
        if least > max(tokens, _LEAST_CONTEXT):
            return True
        if tokens < _LEAST_CONTEXT or all((tokens + 4) % step > 8 for step in (500, 512)):
            return False
        # The count is that of a context. If the prompt was cut, a longer one is counted the same.
        try:
            return (
                self._send_with_retries(system, prompt + " ." * 32, self._accepted, 16).prompt_tokens
                == tokens
            )
        except FailedRequest as failure:
            if failure.status == 400 or failure.blames_input:  # A service that refuses it does not cut.
                return False
            raise

    def _cache_key(self, system: str, prompt: str) -> bytes:
        """Return a hash of all that decides a reply."""
        options = self.options
        settings = [options.model, options.temperature, options.max_tokens, options.reasoning_effort]
        request = json.dumps([_CACHE_FORMAT, self.service, self._address.query, *settings, system, prompt])
        return hashlib.sha256(request.encode()).digest()

    def _cached_reply(self, key: bytes) -> Reply | None:
        if self._cache is None:
            return None
        if stored := self._cache.get(_CACHE_NAMESPACE, [key]):
            return _decoded(stored[key])
        # Earlier releases kept a file for each reply, under the same key.
        try:
            content = (cache_folder() / "replies" / f"{key.hex()}.json").read_bytes()
        except OSError:
            return None
        return _decoded(content)


def _decoded(content: bytes) -> Reply | None:
    with suppress(ValueError, TypeError):
        reply = Reply(**json.loads(content))
        if isinstance(reply.text, str) and isinstance(reply.whole_text, str):
            return replace(reply, is_cached=True)
    return None


def _check(options: ChatOptions) -> None:
    require_range("timeout", options.timeout, 0.001, 86_400)
    require_range("retries", options.retries, 0, 100)
    require_range("concurrency", options.concurrency, 1, 256)
    if options.max_tokens is not None:
        require_range("max_tokens", options.max_tokens, 1, 100_000_000)
    if not options.model:
        raise InputError("the model has no name. Give the service's name for it.")


def _address(text: str | None) -> SplitResult:
    if not text:
        raise InputError(
            f"no service is named. Add base_url, such as {OPENAI_URL.replace(':', '%3A')} for OpenAI's, or "
            "set OPENAI_BASE_URL."
        )
    with suppress(ValueError):
        parts = urlsplit(text.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            # Azure's portal shows the address of the request itself.
            path = parts.path.rstrip("/").removesuffix("/chat/completions")
            return parts._replace(path=f"{path}/", fragment="")
    raise InputError("the base URL is not an address. Give one such as http://127.0.0.1:8080/v1.")


def _origin(url: str) -> tuple[str, str | None, int] | None:
    with suppress(ValueError):
        address = urlsplit(url.strip())
        return address.scheme, address.hostname, address.port or (443 if address.scheme == "https" else 80)
    return None


def _is_loopback(address: SplitResult) -> bool:
    with suppress(ValueError):
        host = ipaddress.ip_address(address.hostname or "")
        return host.is_loopback or host.is_unspecified
    return address.hostname == "localhost"
