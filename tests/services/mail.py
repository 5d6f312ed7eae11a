"""A real SMTP server on loopback."""

import re
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


class Inbox(dict):
    """The link last sent to each address."""

    async def handle_DATA(self, server, session, envelope):
        text = message_from_bytes(envelope.content, policy=policy.default).get_content()
        if link := re.search(r"https?://\S+/(account|datasets)/\S+", text):
            self[envelope.rcpt_tos[0]] = link[0]
        return "250 OK"


@contextmanager
def mail_server(port):
    server = Controller(Inbox(), "127.0.0.1", port, server_hostname="localhost", ready_timeout=60)
    server.start()
    try:
        yield server.handler
    finally:
        server.stop()
