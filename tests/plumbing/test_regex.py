import pkgutil
from importlib import import_module

import bot
from bot.support.regex import regex


def test_every_pattern_of_the_package_compiles():
    """None is compiled at import, so a slip in a rare one would go unseen."""
    modules = (import_module(each.name) for each in pkgutil.walk_packages(bot.__path__, "bot."))
    patterns = [each for module in modules for each in vars(module).values() if type(each) is type(regex(""))]
    assert patterns
    assert all(each.groups >= 0 for each in patterns)
