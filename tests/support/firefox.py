"""A real Firefox without a screen. It and the libraries that it needs come from conda-forge."""

import contextlib
import os

from selenium import webdriver

from bot.support import tools

FIREFOX, DRIVER = ("firefox", "157.0"), ("geckodriver", "0.37.1")
# The package leaves these to the system, and a server has none.
LIBRARIES = [("gtk3", "3.24.52"), ("alsa-lib", "1.2.16.1")]


@contextlib.contextmanager
def firefox_up():
    options = webdriver.FirefoxOptions()
    options.binary_location = str(tools.install(*FIREFOX) / "FirefoxApp" / "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # it only opens files
    libraries = os.pathsep.join(str(tools.install(*each).parent / "lib") for each in LIBRARIES)
    service = webdriver.FirefoxService(
        str(tools.install(*DRIVER) / "geckodriver"), env=os.environ | {"LD_LIBRARY_PATH": libraries}
    )
    with webdriver.Firefox(options, service) as driver:
        yield driver


def show(driver, page, width=1200, scheme="light"):
    """Open the file in a frame, which unlike a window can be as narrow as a phone, and can set the colour scheme."""
    host = page.with_name("frame.html")
    host.write_text(f'<iframe src="{page.name}" style="width: {width}px; height: 700px; color-scheme: {scheme}">')
    driver.get(host.as_uri())
    driver.switch_to.frame(0)
