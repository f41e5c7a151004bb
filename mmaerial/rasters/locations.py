"""Where an image is: a path, or a URL."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from mmaerial.utils.errors import InputError

_SCHEMES = ("http", "https", "s3")
_URL = re.compile(r"([a-z][a-z0-9+]+):(//?)(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Url:
    """An image on a server. It prints without the password or signature that its ``address`` may hold."""

    address: str = field(repr=False)

    def __str__(self) -> str:
        if self.is_s3:
            return self.address
        return re.sub(r"(?<=://)[^/]*@", "", re.split(r"[?#]", self.address)[0], count=1)

    def __repr__(self) -> str:
        return f"Url({str(self)!r})"

    @property
    def is_s3(self) -> bool:
        return self.address.startswith("s3:")

    @property
    def name(self) -> str:
        return PurePosixPath(str(self) if self.is_s3 else unquote(str(self))).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def without_secrets(self, message: str) -> str:
        query = self.address.partition("?")[2]
        return message if self.is_s3 else message.replace(self.address, str(self)).replace(f"?{query}", "")

    def absolute(self) -> "Url":
        return self

    def resolve(self) -> "Url":
        return self


Location = Path | Url


def location_of(source: str | os.PathLike[str] | Url) -> Location:
    if isinstance(source, Url):
        return source
    match = _URL.fullmatch(os.fspath(source))
    if match is None or os.path.lexists(source):
        return Path(source)
    scheme, slashes, rest = match.groups()  # a URL that has been a Path has one slash left
    url = Url(f"{scheme.lower()}://{rest}")
    if scheme.lower() in _SCHEMES:
        return url
    if slashes == "//":
        raise InputError(f"{url}: only http://, https:// and s3:// addresses are supported")
    return Path(source)
