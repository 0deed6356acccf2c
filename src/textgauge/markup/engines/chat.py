"""An engine that asks a language model, at any endpoint that speaks OpenAI's chat protocol."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from textgauge.formats.downloads import cache_folder
from textgauge.formats.writing import whole_file
from textgauge.markup.engine import Context, EngineFailure, Unavailable
from textgauge.model.errors import InputError, MissingExtra, import_extra
from textgauge.model.options import require_range

_ROLE = (
    "You are an expert in XML markup. Mark up the user's text as their instructions say, and answer with "
    "the complete XML document alone."
)
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_CUT_OFF = {
    "length": "at the limit of tokens. Raise max_tokens, or the server's context size",
    "content_filter": "by the server's content filter",
}
_CACHE_LOCK = threading.Lock()  # Equal inputs share a file.


@dataclass(frozen=True, kw_only=True)
class Chat:
    model: str
    base_url: str | None = None  # by default OPENAI_BASE_URL, or else OpenAI's
    key_variable: str = "OPENAI_API_KEY"
    temperature: float = 0.0
    max_tokens: int | None = None
    timeout: float = 300.0  # seconds of silence
    retries: int = 3
    concurrency: int = 4
    cache: bool = True
    needs_doctype: bool = True
    _client: Any = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        require_range("timeout", self.timeout, 0.001, 86_400)
        require_range("retries", self.retries, 0, 100)
        require_range("concurrency", self.concurrency, 1, 256)
        address = self.base_url or os.environ.get("OPENAI_BASE_URL") or None
        if address and not _is_address(address):
            raise InputError("the base URL is not an address. Give one such as http://127.0.0.1:8080/v1.")
        if not (key := os.environ.get(self.key_variable, "").strip()):
            raise Unavailable(
                f"{self.key_variable} is not set. For a server that needs no key, set it to any word."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} has characters that no key has. Copy the key again.")
        try:
            openai = import_extra("openai", extra="llm", needed_by="this engine")
        except MissingExtra as error:
            raise Unavailable(str(error)) from None
        client = openai.OpenAI(api_key=key, base_url=address, timeout=self.timeout, max_retries=self.retries)
        object.__setattr__(self, "_client", client)

    def parameters(self) -> Mapping[str, object]:
        url = self._client.base_url
        return {
            "model": self.model,
            "base_url": f"{url.scheme}://{url.netloc.decode()}{url.path}",  # without any password
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "system_message": _ROLE,
        }

    def automarkup(self, input_text: str, prompt: str, context: Context) -> str:
        request = f"{prompt.strip()}\n\n{input_text}" if prompt.strip() else input_text
        name = hashlib.sha256(json.dumps([self.parameters(), request]).encode()).hexdigest()
        path = cache_folder() / "replies" / f"{name}.json"
        if self.cache and (reply := _remembered(path)) is not None:
            context.logger.info("The reply is from the cache.")
        else:
            reply, ending = self._ask(request)
            if ending in _CUT_OFF:
                context.write_file("reply.txt", reply)
                raise EngineFailure(f"the reply was cut off {_CUT_OFF[ending]}.", self._document(reply) or "")
            if self.cache and reply.strip():
                _remember(path, reply, context)
        context.write_file("reply.txt", reply)
        if (document := self._document(reply)) is None:
            lack = (
                "<!DOCTYPE. Ask for one in prompt.txt, or set needs_doctype=false"
                if self.needs_doctype
                else "tag"
            )
            raise EngineFailure(f"the reply has no {lack}.")
        return document

    def _ask(self, request: str) -> tuple[str, str | None]:
        """The reply, and why it ended. The client repeats a request that timed out or met a passing fault."""
        import openai

        limit = {} if self.max_tokens is None else {"max_tokens": self.max_tokens}
        messages = [{"role": "system", "content": _ROLE}, {"role": "user", "content": request}]
        try:
            answer = self._client.chat.completions.create(
                model=self.model, messages=messages, temperature=self.temperature, **limit
            )
            reply, ending = answer.choices[0].message.content or "", answer.choices[0].finish_reason
            return reply.encode(errors="replace").decode(), ending
        except openai.APITimeoutError:
            cause = f"did not answer within {self.timeout:g} s. Raise timeout, or lower concurrency"
        except openai.APIConnectionError:
            cause = "cannot be reached. Check the address, and that the server runs"
        except openai.APIStatusError as error:
            said = error.response.text.replace(self._client.api_key, "KEY")
            cause = f"refused with status {error.status_code}: {' '.join(said.split())[:300]}"
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            cause = "did not answer with a chat completion. Check the address, which usually ends in /v1"
        raise EngineFailure(f"{self.parameters()['base_url']} {cause}.")

    def _document(self, reply: str) -> str | None:
        """Models put a code fence around the document, and remarks around that."""
        start = re.search("<!DOCTYPE", reply) or (
            None if self.needs_doctype else re.search(r"<[^\W\d]", reply)
        )
        if start is None:
            return None
        text = reply[start.start() :]
        # Only a fence after the root's end tag closes the document. Any other is part of its text.
        root = re.match(r"<(?:!DOCTYPE\s+)?([^\s\[>/]+)", text)
        if root and (end := re.search(rf"</{re.escape(root[1])}\s*>(?=\s*```)", text)):
            text = text[: end.end()]
        return f"{_DECLARATION}{text.strip().rstrip('`')}\n"


@dataclass(frozen=True, kw_only=True)
class Gpt4(Chat):
    model: str = "gpt-4"


@dataclass(frozen=True, kw_only=True)
class Gpt35Turbo(Chat):
    model: str = "gpt-3.5-turbo"


def _is_address(text: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    return False


def _remembered(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        if isinstance(reply := json.loads(path.read_bytes()), str):
            return reply
    return None


def _remember(path: Path, reply: str, context: Context) -> None:
    try:
        with _CACHE_LOCK, whole_file(path) as file:
            file.write(json.dumps(reply).encode())
    except InputError as error:
        context.logger.warning("The reply was not cached: %s", error)
