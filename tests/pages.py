"""Reads a page's forms and posts them as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    """One form as one of its buttons sends it."""

    action: str
    button: str = ""
    values: dict = field(default_factory=dict)
    # The attributes of each field that a person can fill in, by name.
    inputs: dict = field(default_factory=dict)

    def post(self, client, **changes):
        """None leaves a field out, as for a box that is not ticked."""
        values = {name: value for name, value in (self.values | changes).items() if value is not None}
        return client.post(self.action, values)


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        query = response.request.get("QUERY_STRING")
        self.address = response.request["PATH_INFO"] + (f"?{query}" if query else "")
        self.links, self.forms = [], []
        self.form, self.buttons, self.open, self.text = None, [], {}, ""
        self.feed(response.content.decode())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "a" and attrs.get("href"):
            self.links.append(urljoin(self.address, attrs["href"]))
        elif tag == "form" and (attrs.get("method") or "").lower() == "post":
            self.form, self.buttons = Form(urljoin(self.address, attrs.get("action") or "")), []
        elif not self.form or (tag != "button" and "disabled" in attrs):
            return
        elif tag == "button":
            self.open, self.text = attrs, ""
        elif tag == "option":
            self.add_option(attrs)
        elif tag in ("input", "select", "textarea") and "name" in attrs:
            self.open, self.text = attrs, ""
            kind = attrs.get("type", "text" if tag == "input" else tag)
            if kind != "hidden":
                self.form.inputs[attrs["name"]] = attrs | {"type": kind}
            if kind in ("checkbox", "radio"):
                if "checked" in attrs:
                    self.add(attrs["name"], attrs.get("value", "on"))
            elif tag == "input" and kind != "file":
                self.add(attrs["name"], attrs.get("value") or "")

    def add(self, name, value):
        self.form.values.setdefault(name, []).append(value)

    def add_option(self, attrs):
        name = self.open["name"]
        self.form.inputs[name].setdefault("options", []).append(attrs["value"])
        if "multiple" in self.open:
            if "selected" in attrs:
                self.add(name, attrs["value"])
        elif "selected" in attrs or name not in self.form.values:
            self.form.values[name] = [attrs["value"]]

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if not self.form or not (self.open or tag in ("form", "button")):
            return
        if tag == "textarea":
            self.add(self.open["name"], self.text.removeprefix("\n").replace("\n", "\r\n"))
        elif tag == "button" and "disabled" not in self.open:
            own = {self.open["name"]: [self.open.get("value") or ""]} if "name" in self.open else {}
            self.buttons.append((" ".join(self.text.split()), own))
        elif tag == "form":
            form, self.form = self.form, None
            self.forms += [
                Form(form.action, text, form.values | own, form.inputs) for text, own in self.buttons
            ]


def form_on(client, address, button):
    """The first form on that page with such a button."""
    return next(form for form in Page(client.get(address)).forms if form.button == button)


def question(response):
    """The form of a page that asks for confirmation, or None."""
    if response.status_code == 200 and b'name="confirmed"' in response.content:
        return Page(response).forms[0]
    return None


def confirm(client, response):
    """Agrees to the question that the response must hold."""
    form = question(followed(client, response))
    assert form, f"No confirmation was asked for: {response.status_code}"
    return followed(client, form.post(client))


def followed(client, response):
    """The outcome of an import, where the response leads to one's page."""
    while response.get("Location", "").startswith("/organise/imports/") or response.status_code == 202:
        response = client.get(response.get("Location") or response.request["PATH_INFO"])
    return response
