"""Drives headless Chromium through its debugging pipe. It can reach no host but this one."""

import base64
import fcntl
import json
import os
import shutil
import signal
import subprocess

from harness import Skipped, eventually

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync
    --disable-component-update --remote-debugging-pipe --no-proxy-server""".split()
CONTROL, SHIFT = 2, 8


class Browser:
    def __init__(self, folder):
        program = shutil.which("chromium")
        if not program or os.environ.get("STOA_SANITIZERS"):
            raise Skipped("it needs Chromium, and runs on the plain build only")
        command = [program, *FLAGS, f"--user-data-dir={folder / 'browser'}",
                   "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        (its_input, commands), (answers, its_output) = os.pipe(), os.pipe()

        def place_pipes():
            for place, pipe in enumerate([fcntl.fcntl(each, fcntl.F_DUPFD, 5) for each in (its_input, its_output)], 3):
                os.dup2(pipe, place)

        self.process = subprocess.Popen(command, preexec_fn=place_pipes, close_fds=False, start_new_session=True,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.commands, self.answers = open(commands, "wb", buffering=0), open(answers, "rb", buffering=0)
        self.unread = b""
        self.session = {}
        self.last_id = 0
        self.problems = []
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in "Runtime", "Log", "Page":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.commands.close()
        self.answers.close()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.answers.read(1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **parameters):
        """Notes the page's exceptions, dialogs and breaches of its policy that come meanwhile."""
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            event = message.get("method")
            assert event != "Page.javascriptDialogOpening", message
            is_breach = event == "Log.entryAdded" and message["params"]["entry"]["source"] == "security"
            if event == "Runtime.exceptionThrown" or is_breach:
                self.problems.append(message["params"])
        assert "result" in message, message
        return message["result"]

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)")

    def wait_for(self, selector):
        return eventually(lambda: self.texts(selector), f"the page has {selector}")

    def click(self, selector):
        self.wait_for(selector)
        self.value(f"document.querySelector({json.dumps(selector)}).click()")

    def type(self, selector, text):
        self.value(f"document.querySelector({json.dumps(selector)}).focus(); document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def press_enter(self, modifiers):
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", modifiers=modifiers)

    def open(self, url):
        self.call("Page.navigate", url=url)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
