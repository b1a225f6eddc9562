from ipaddress import IPv4Address, IPv6Address
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from gaitgate.core.settings import Settings
from gaitgate.edges.files import FilePath

Port = Annotated[int, Field(ge=1, le=65535)]


def _as_an_origin(url: str) -> str:
    """Spelt as a browser spells it."""
    parts = urlsplit(url.lower())
    if parts.scheme != "https" or not parts.hostname or parts.username or any(parts[3:]):
        raise ValueError("write it like https://gate.example.org; phones give motion only to HTTPS")
    if parts.path not in ("", "/"):
        raise ValueError("the pages need a host name of their own, without a path")
    return f"https://{parts.netloc.removesuffix(':443') if parts.port else parts.netloc}"


class HttpsSettings(Settings):
    """A second listener, for phones and other machines. It serves no metrics."""

    host: str = "0.0.0.0"
    port: Port = 9743
    certificate: FilePath
    key_file: FilePath
    authority: FilePath | None = None  # a private one's certificate, offered at /authority.crt


class WebSettings(Settings):
    host: str = "127.0.0.1"
    port: Port = 9730
    https: HttpsSettings | None = None
    url: Annotated[str, AfterValidator(_as_an_origin)] | None = None  # as phones reach the pages
    proxy: IPv4Address | IPv6Address | None = None  # whose X-Forwarded-For is believed
    phone_broker: str | None = None  # as phones reach the broker, such as gate.example.org:8883
    open_unheard: bool = True  # the second way may open a gate that does not hear the phone

    @property
    def site(self) -> str:
        return self.url or f"http://localhost:{self.port}"
