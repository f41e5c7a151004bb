#!/usr/bin/env bash
# Installs the training stack and this checkout into a virtual environment.
# Usage: tools/install.sh VENV [pip arguments, by default -r requirements.txt]
set -euo pipefail
venv=$(mkdir -p "$1" && cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- -r requirements.txt
python="$venv/bin/python"
mmcv=2.1.0

"${PYTHON:-python3}" -c 'import sys; sys.version_info[:2] in ((3, 11), (3, 12)) or sys.exit(
    "MMCV builds only on Python 3.11 and 3.12; choose one, as in PYTHON=python3.12")'
"${PYTHON:-python3}" -m venv "$venv"
"$python" -m pip install --quiet "$@"

key=$("$python" -c 'import sys, torch; print(sys.implementation.cache_tag, torch.__version__, "gpu" if torch.cuda.is_available() else "cpu", sep="-")')
wheels="${XDG_CACHE_HOME:-$HOME/.cache}/mmaerial/$key-mmcv$mmcv"
if ! compgen -G "$wheels/*.whl" > /dev/null; then
    echo "Compiling MMCV's operators. This takes 5 to 15 minutes, once: the wheel is kept in $wheels"
    PATH="$venv/bin:$PATH" CFLAGS="-O2 -g0" CXXFLAGS="-O2 -g0" \
        "$python" -m pip wheel --quiet --no-cache-dir --no-build-isolation --no-deps "mmcv==$mmcv" -w "$wheels"
fi
"$python" -m pip install --quiet "$wheels"/*.whl

# A later install may have put OpenCV's desktop build, which needs libGL, over the headless one.
if ! "$python" -c 'import cv2' 2> /dev/null; then
    opencv=$("$python" -c 'from importlib.metadata import version; print(version("opencv-python-headless"))')
    "$python" -m pip install --quiet --force-reinstall --no-deps "opencv-python-headless==$opencv"
fi
"$python" -c 'import mmcv.ops'

# mim looks for our configs inside site-packages, where an editable install leaves nothing.
ln -sfn "$PWD/mmaerial" "$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/mmaerial"
