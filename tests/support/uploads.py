"""Files to upload, and forms sent as a browser sends them."""

import io
import re
import zipfile
from html.parser import HTMLParser

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image


def image_file(mode="RGB", size=(40, 20), colour="red", format="PNG", **options):
    content = io.BytesIO()
    Image.new(mode, size, colour).save(content, format, **options)
    return content.getvalue()


def zip_file(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    content.seek(0)
    return content


def digest_in(dry_run):
    return re.search(r'name="confirm" value="(\w+)"', dry_run.text)[1]


def send(client, path, files, **form):
    return client.post(path, form | {field: SimpleUploadedFile(field, data) for field, data in files.items()})


class FormValues(HTMLParser):
    """What a browser would send from a page if nothing on it were touched."""

    def __init__(self, html):
        super().__init__()
        self.values, self.inside = {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = None if "disabled" in given else given.get("name")
        unticked = given.get("type") in ("checkbox", "radio") and "checked" not in given
        if tag in ("select", "textarea"):
            self.inside = name
        elif tag == "option" and self.inside and ("selected" in given or self.inside not in self.values):
            self.values[self.inside] = [given["value"]]
        elif tag == "input" and name and not unticked and given.get("type") != "file":
            default = "on" if given.get("type") == "checkbox" else ""
            self.values.setdefault(name, []).append(given.get("value", default))

    def handle_data(self, data):
        if self.lasttag == "textarea" and self.inside:
            self.values[self.inside] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.inside = None


def form_at(client, path):
    return FormValues(client.get(path).text).values
