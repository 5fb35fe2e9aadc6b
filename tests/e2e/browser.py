"""Drives a page in headless Chromium with real input. The `browser` fixture gives a Browser.

Set SCREENSHOTS to a folder to keep the pictures that tests take.
"""
import contextlib
import os
import time
from pathlib import Path

from harness import TIMEOUT_S, missing, require

try:
    from selenium import webdriver
    from selenium.common.exceptions import StaleElementReferenceException
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.keys import Keys
except ImportError:
    webdriver = None

WIDTH, HEIGHT = 1366, 768  # a small laptop
PATIENCE_S = 30  # only ends a wait that has failed
FLAGS = [
    "--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-extensions", "--no-first-run", "--no-pings", "--disable-smooth-scrolling",
    # Nothing but this machine can be reached, whatever the page or the browser tries.
    "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MODIFIERS = {"shift": 8, "ctrl": 2, "alt": 1}
# A new size is noticed in one frame and drawn in the next, so only two quiet frames are proof.
SETTLE = """
const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
let changed = true;
const observer = new MutationObserver(() => (changed = true));
observer.observe(document, {subtree: true, childList: true, attributes: true});
return (async () => {
    while (changed || document.querySelector("[aria-busy=true], body > .message")) {
        changed = false;
        await frame();
        await frame();
    }
    observer.disconnect();
})();
"""


@contextlib.contextmanager
def start_browser():
    if not webdriver:
        missing("python3-selenium is not installed; run make setup")
    options = webdriver.ChromeOptions()
    options.binary_location = require("chromium")
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(require("chromedriver")), options=options) as driver:
        driver.set_page_load_timeout(TIMEOUT_S)
        driver.set_script_timeout(TIMEOUT_S)
        browser = Browser(driver)
        browser.reset()
        yield browser


class Browser:
    """A `target` is a CSS selector, which is waited for, or an element.

    A place `at` in it is (x, y) from its top left: pixels as ints, or shares of its size as floats.
    Each action returns once the page has settled, as a click on what is being redrawn is lost.
    """

    def __init__(self, driver):
        self.driver = driver

    def reset(self):
        self.driver.get("about:blank")
        self.resize(WIDTH, HEIGHT)
        self.prefer("light")
        self.take_errors()

    def open(self, address, fragment=""):
        """Loads a URL or a Path afresh, even if only the fragment is new."""
        url = address.as_uri() if isinstance(address, Path) else address
        self.driver.get("about:blank")
        self.driver.get(f"{url}#{fragment}" if fragment else url)
        self.settle()
        return self

    def reload(self):
        self.driver.refresh()
        self.settle()

    @property
    def url(self):
        return self.driver.current_url

    def back(self):
        """Goes to the page's previous state. The driver would not wait for the page to hear it."""
        self.run("return new Promise(done => {"
                 "addEventListener('popstate', () => done(), {once: true}); history.back(); })")
        self.settle()

    def resize(self, width, height, scale=1):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})

    def prefer(self, scheme):
        """Sets the system's colours to "light" or "dark"."""
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def take_errors(self):
        """Exceptions, failed loads and policy violations since the last call.

        Any that a test leaves untaken fail it.
        """
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" or "Content Security Policy" in entry["message"]]

    def run(self, script, *arguments):
        """Runs a function's body in the page, and awaits what it returns."""
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        """Waits until the page has loaded all that it asked for, and has stopped drawing."""
        self.run(SETTLE)

    def wait(self, condition, what="the condition"):
        """The first true result of condition()."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            with contextlib.suppress(StaleElementReferenceException):
                if result := condition():
                    return result
            errors = self.take_errors()
            assert not errors, errors
            time.sleep(0.02)
        shown = self.run("return document.documentElement.innerText")
        raise AssertionError(f"waited in vain for {what}; the page says:\n{shown[:2000]}")

    def find_all(self, selector, text=""):
        """The visible elements that match now, and hold the text."""
        return self.run("return [...document.querySelectorAll(arguments[0])].filter("
                        "e => e.checkVisibility() && e.textContent.includes(arguments[1]))",
                        selector, text)

    def find(self, target, text=""):
        if not isinstance(target, str):
            return target
        return self.wait(lambda: self.find_all(target, text), f"{target} {text}")[0]

    def run_on(self, target, script, *arguments, text=""):
        """Runs a script with the target first among its arguments.

        The page may draw an element anew at any time, so a selector is then looked up again.
        """
        if not isinstance(target, str):
            return self.run(script, target, *arguments)
        return self.wait(lambda: [self.run(script, self.find(target, text), *arguments)], target)[0]

    def text(self, target=":root", text=""):
        return self.run_on(target, "return arguments[0].innerText", text=text)

    def texts(self, selector):
        """The text of each visible element that matches now."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(e => e.checkVisibility()).map(e => e.textContent)", selector)

    def point(self, target, at, text=""):
        box = self.run_on(target, """
            arguments[0].scrollIntoView({block: 'nearest', inline: 'nearest'});
            return arguments[0].getBoundingClientRect().toJSON()""", text=text)
        return [box[start] + (offset * box[size] if isinstance(offset, float) else offset)
                for offset, start, size in zip(at, ("left", "top"), ("width", "height"))]

    def mouse(self, kind, point, holding=(), **details):
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": kind, "x": point[0], "y": point[1],
            "modifiers": sum(MODIFIERS[name] for name in holding), **details})

    def hover(self, target, at=(0.5, 0.5)):
        self.mouse("mouseMoved", self.point(target, at))
        self.settle()

    def click(self, target, at=(0.5, 0.5), text="", button="left", count=1, holding=()):
        point = self.point(target, at, text)
        self.mouse("mouseMoved", point, holding)
        for number in range(1, count + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self.mouse(kind, point, holding, button=button, clickCount=number)
        self.settle()

    def drag(self, target, start, end, holding=()):
        first, last = self.point(target, start), self.point(target, end)
        self.mouse("mouseMoved", first, holding)
        self.mouse("mousePressed", first, holding, button="left", clickCount=1)
        for share in (0.25, 0.5, 1):
            self.mouse("mouseMoved", [a + (b - a) * share for a, b in zip(first, last)], holding,
                       button="left", buttons=1)
        self.mouse("mouseReleased", last, holding, button="left", clickCount=1)
        self.settle()

    def wheel(self, target, down, at=(0.5, 0.5), right=0, holding=()):
        self.mouse("mouseWheel", self.point(target, at), holding, deltaX=right, deltaY=down)
        self.settle()

    def type(self, text):
        webdriver.ActionChains(self.driver, duration=0).send_keys(text).perform()
        self.settle()

    def press(self, *keys, holding=()):
        """Each key is a character, or a name such as "enter", "escape", "down" or "page_up"."""
        held = [getattr(Keys, name.replace("ctrl", "control").upper()) for name in holding]
        actions = webdriver.ActionChains(self.driver, duration=0)
        for key in held:
            actions.key_down(key)
        actions.send_keys(*(key if len(key) == 1 else getattr(Keys, key.upper()) for key in keys))
        for key in held:
            actions.key_up(key)
        actions.perform()
        self.settle()

    def screenshot(self, name=None):
        """The window as a PNG, which is also saved as NAME.png if SCREENSHOTS is set."""
        self.settle()
        picture = self.driver.get_screenshot_as_png()
        if name and os.environ.get("SCREENSHOTS"):
            Path(os.environ["SCREENSHOTS"], f"{name}.png").write_bytes(picture)
        return picture
