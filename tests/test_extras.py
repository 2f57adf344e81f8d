import shlex

import pytest
from harness import declared

from tbtui.extras import EXTRAS, extra


@pytest.mark.parametrize("name", EXTRAS)
def test_the_line_installs_what_the_extra_declares(name):
    line = extra(name, "/my env/python").partition("(")[2].removesuffix(")")
    assert shlex.split(line) == ["/my env/python", "-m", "pip", "install", *declared(name)]
