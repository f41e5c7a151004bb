"""Headless Chromium, driven through the DevTools protocol on a pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync "
    "--disable-component-update --disable-extensions --remote-debugging-pipe --window-size=1100,1500"
)


class Page:
    def __init__(self, process):
        self._process, self._unread, self._session, self._number, self.events = process, b"", {}, 0, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Network.emulateNetworkConditions", offline=True, latency=0, downloadThroughput=0, uploadThroughput=0)

    def call(self, method, **parameters):
        self._number += 1
        message = {"id": self._number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._next()).get("id") != self._number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.absolute().as_uri())
        while not self.seen("Page.loadEventFired"):
            self._next()

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def drag(self, start, end):
        for kind, place in (("Pressed", start), ("Moved", end), ("Released", end)):
            self.mouse(kind, *place, button="left", clickCount=1)

    def _next(self):
        while b"\0" not in self._unread:
            self._unread += (received := self._process.stdout.read(2**20))
            assert received, "the browser has ended"
        message, _, self._unread = self._unread.partition(b"\0")
        reply = json.loads(message)
        self.events += [reply] * ("method" in reply)
        return reply


@contextmanager
def browser(profile):
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    # It takes commands on descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 1>&2', "sh", CHROMIUM, *FLAGS.split(), *as_root]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "bufsize": 0}
    with subprocess.Popen([*command, f"--user-data-dir={profile}"], **pipes) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()
