"""One attempt at handing a message over. No error repeats a webhook's path, a secret or a webhook's reply."""

import html
import http.client
import json
import re
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate
from urllib import request
from urllib.error import URLError
from urllib.parse import urlsplit

from fdcore.errors import FdError
from fdcore.loopback import is_loopback
from fdcore.plant.notifying.destinations import PORTS
from fdcore.store.outbox import Message
from fdcore.store.receivers import Destination, Email, Webhook

_TIMEOUT_S = 20
_WORD_JOINER = "\u2060"


class NotDelivered(FdError):
    """The receiver could not be reached, or asked for another try."""


class Rejected(NotDelivered):
    """The receiver said no, and will again until someone changes something."""


def deliver(destination: Destination, message: Message) -> str | None:
    """Returns a warning if only some of the addresses got it."""
    try:
        if isinstance(destination, Email):
            return _mail(destination, message)
        _post(destination, message)
    except smtplib.SMTPException as error:
        raise _mail_failure(error) from None
    except OSError as error:
        raise _network_failure(getattr(error, "reason", None) if type(error) is URLError else error) from None
    except http.client.HTTPException:
        raise NotDelivered("The receiver's answer was not HTTP. Check the address and the port.") from None
    return None


def _post(hook: Webhook, message: Message) -> None:
    body = {
        "id": message.id,
        "subject": message.subject,
        "text": _inert(message.text),
        "alarms": json.loads(message.alarms),
    }
    headers = {"Content-Type": "application/json", "Idempotency-Key": message.id, "User-Agent": "fdcore"}
    if hook.secret:
        headers["Authorization"] = f"Bearer {hook.secret}"
    # An opener with just these handlers follows no redirect, which could take the secret elsewhere.
    opener = request.OpenerDirector()
    opener.add_handler(request.ProxyHandler({} if is_loopback(urlsplit(hook.url).hostname) else None))
    opener.add_handler(request.HTTPHandler())
    opener.add_handler(request.HTTPSHandler(context=ssl.create_default_context()))
    with opener.open(request.Request(hook.url, json.dumps(body).encode(), headers), timeout=_TIMEOUT_S) as reply:
        status = reply.status
    if status >= 500 or status in (408, 425, 429):
        raise NotDelivered(f"The receiver answered HTTP {status}: it is busy or has a fault of its own.")
    if status >= 400:
        raise Rejected(f"The receiver answered HTTP {status}. Check the address and the secret.")
    if status >= 300:
        raise Rejected(f"The receiver redirects (HTTP {status}), which is not followed. Give the final address.")


def _inert(text: str) -> str:
    """Chat services show `text` as markup, where a machine's name could become a link or call the whole channel."""
    return re.sub(r"(@|\](?=\()|:(?=//))", rf"\1{_WORD_JOINER}", html.escape(text, quote=False))


def _mail(email: Email, message: Message) -> str | None:
    mail = EmailMessage()
    # The library decodes =?...?= in a header, and that can hide a line break.
    mail["Subject"] = "[fdcore] " + "".join(filter(str.isprintable, message.subject)).replace("=?", "= ?")
    mail["From"], mail["To"] = email.sender, ", ".join(email.to)
    mail["Date"] = formatdate(message.made_s, localtime=True)
    mail["Message-ID"] = f"<{message.id}@{email.sender.rpartition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(message.text, cte="quoted-printable")

    # Without a context of ours, smtplib would accept any certificate.
    context, port = ssl.create_default_context(), email.port or PORTS[email.security]
    with closing(
        smtplib.SMTP_SSL(email.host, port, timeout=_TIMEOUT_S, context=context)
        if email.security == "ssl"
        else smtplib.SMTP(email.host, port, timeout=_TIMEOUT_S)
    ) as server:
        if email.security == "starttls":
            server.starttls(context=context)
        if email.user:
            server.login(email.user, email.password)
        refused = server.send_message(mail, email.sender, email.to)
        with suppress(OSError):  # the mail has been accepted, and another attempt would send it twice
            server.quit()
    return f"The mail server refused {', '.join(refused)}. The others got it." if refused else None


def _mail_failure(error: smtplib.SMTPException) -> NotDelivered:
    if isinstance(error, smtplib.SMTPNotSupportedError):
        return Rejected(f"{error} Check the port, the security and whether it takes a password.")
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code, what = min(code for code, _ in error.recipients.values()), "every address"
    elif isinstance(error, smtplib.SMTPResponseException):
        code = error.smtp_code
        what = "the user or the password" if isinstance(error, smtplib.SMTPAuthenticationError) else "the message"
    else:
        return NotDelivered(f"The mail server broke off ({error}). Check the port and the security.")
    kind = Rejected if code >= 500 else NotDelivered
    return kind(f"The mail server refused {what} (SMTP {code}). Check the settings with whoever runs it.")


def _network_failure(error: object) -> NotDelivered:
    if isinstance(error, ssl.SSLCertVerificationError):
        return NotDelivered(
            f"The receiver's certificate is not trusted ({error.verify_message}). "
            "Add its authority to this computer, or name its file in SSL_CERT_FILE."
        )
    if isinstance(error, TimeoutError):
        return NotDelivered(f"The receiver did not answer within {_TIMEOUT_S} s. Check the address and the firewall.")
    cause = getattr(error, "strerror", None) or "no connection"
    return NotDelivered(f"The receiver cannot be reached ({cause}). Check the address, and that it is running.")
