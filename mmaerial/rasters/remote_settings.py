"""How GDAL is to read an image on a server."""

import os
from pathlib import Path
from urllib.parse import quote

from mmaerial.rasters.locations import Url

TIMEOUT_SECONDS = 30

_DEFAULTS = {
    "GDAL_HTTP_CONNECTTIMEOUT": TIMEOUT_SECONDS,
    "GDAL_HTTP_LOW_SPEED_TIME": TIMEOUT_SECONDS,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,
    "GDAL_HTTP_MAX_RETRY": 3,
    "GDAL_HTTP_RETRY_DELAY": 1,
    "GDAL_HTTP_MERGE_CONSECUTIVE_RANGES": True,
}
_CREDENTIAL_VARIABLES = (
    *("AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "CPL_AWS_CREDENTIALS_FILE"),
    *("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
)


def gdal_name(url: Url) -> str:
    return f"/vsis3/{url.address.removeprefix('s3://')}" if url.is_s3 else f"/vsicurl/{escaped(url)}"


def escaped(url: Url) -> str:
    """With spaces and accents as a browser sends them."""
    return quote(url.address, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")


def settings_for(url: Url) -> dict[str, object]:
    """The user's environment variables override the defaults, but not the limit to this one file."""
    defaults = {**_DEFAULTS, **(_s3_defaults() if url.is_s3 else {})}
    return {
        **{key: value for key, value in defaults.items() if key not in os.environ},
        "CPL_VSIL_CURL_ALLOWED_FILENAME": gdal_name(url),
        "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # no listing, and no guessing at sidecars
        "CPL_VSIL_CURL_NON_CACHED": "/vsi",  # or a file that has changed is mixed with its old bytes
    }


def _s3_defaults() -> dict[str, object]:
    """Unsigned without credentials. A cloud machine's own role is asked for only by ``AWS_NO_SIGN_REQUEST=NO``."""
    if "AWS_NO_SIGN_REQUEST" in os.environ:
        return {}
    has_keys = any(map(os.environ.get, _CREDENTIAL_VARIABLES)) or os.path.isfile(Path.home() / ".aws/credentials")
    return {"AWS_NO_SIGN_REQUEST": not has_keys, "CPL_AWS_EC2_API_ROOT_URL": "disabled:///"}
