import html
import re

import pytest

from tests.support.uploads import form_at


@pytest.fixture
def fill(client, owner):
    """Opens a page, changes some fields of its form and sends it. Returns the refusal, or "" if it was saved."""

    def fill(path, opened=None, **fields):
        response = client.post(path, (opened or form_at(client, path)) | fields)
        if response.status_code == 302:
            return ""
        errors = re.findall(r'class="(?:errorlist|note bad)[^>]*>(.*?)</(?:ul|p)>', response.text, re.DOTALL)
        return html.unescape(" ".join(errors)) or "The page came back with no message."

    return fill
