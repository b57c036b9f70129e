"""`fdcore notify`."""

import argparse
import getpass
import sys

from fdcore.cli import add_home, output
from fdcore.errors import BadSetting
from fdcore.plant import Email, MessageState, Plant, Webhook
from fdcore.plant.counting import count
from fdcore.plant.notifying.destinations import PORTS, split_addresses
from fdcore.plant.notifying.notifications import LEVELS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    add_home(actions.add_parser("list", help="list the receivers and their failures (the default)"))
    named = {
        name: actions.add_parser(name, help=purpose)
        for name, purpose in (
            ("add", "send new and escalated alarms to a webhook or by e-mail"),
            ("test", "send a test message now"),
            ("retry", "try a receiver's undelivered messages again"),
            ("remove", "delete a receiver, with its unsent messages"),
        )
    }
    for action in named.values():
        action.add_argument("name", metavar="NAME", help="the receiver's name")
        add_home(action)
    add, kind = named["add"].add_argument, named["add"].add_mutually_exclusive_group(required=True)
    kind.add_argument("--webhook", metavar="URL", help="post JSON to this address; - asks for it")
    kind.add_argument("--email", metavar="ADDRESSES", help="send e-mail to these, separated by commas")
    add("--level", choices=list(map(str, LEVELS)), default="alert", help="the least to send (default: %(default)s)")
    add("--secret", action="store_true", help="ask for a bearer token to send to the webhook")
    add("--from", dest="sender", metavar="ADDRESS", help="the e-mail's sender")
    add("--smtp", metavar="HOST", help="the mail server")
    add("--port", type=int, help="the mail server's port (default: 587, 465 or 25, by --security)")
    add("--security", choices=list(PORTS), help="default: starttls")
    add("--user", help="sign in to the mail server; asks for the password")


def run(args: argparse.Namespace) -> int:
    plant = Plant(args.home)
    if args.action == "add":
        receiver = plant.notifications.add(args.name, _destination(args), level=args.level)
        print(f"Added {receiver.name}: {receiver.shown}. It gets alarms from now on, at {receiver.level} and above.")
    elif args.action == "test":
        plant.notifications.test(args.name)
        print(f"{args.name} accepted the test message.")
    elif args.action == "retry":
        print(f"{count(plant.notifications.retry(args.name), 'message')} will be tried again.")
    elif args.action == "remove":
        plant.notifications.remove(args.name)
        print(f"Removed {args.name}.")
    else:
        _list(plant)
    print(f"Workspace: {plant.home}")
    return 0


def _destination(args: argparse.Namespace) -> Webhook | Email:
    if args.webhook is not None:
        if any((args.sender, args.smtp, args.port, args.security, args.user)):
            raise BadSetting("--from, --smtp, --port, --security and --user are for --email. Leave them out.")
        url = _ask("Address") if args.webhook == "-" else args.webhook
        return Webhook(url, _ask("Secret") if args.secret else "")
    if not (args.sender and args.smtp) or args.secret:
        raise BadSetting("--email needs --from and --smtp, and takes --user rather than --secret.")
    login = (args.user, _ask("Password")) if args.user else ()
    return Email(split_addresses(args.email), args.sender, args.smtp, args.port, args.security or "starttls", *login)


def _ask(what: str) -> str:
    """On the command line, it would stay in the shell's history and show in the list of processes."""
    if answer := getpass.getpass(f"{what}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n"):
        return answer
    raise BadSetting(f"No {what.lower()} was given. Type it when asked, or pipe it in as one line.")


def _list(plant: Plant) -> None:
    states = plant.notifications.all()
    rows = [
        (one.receiver.name, one.receiver.level, *map([m.state for m in one.messages].count, MessageState))
        for one in states
    ]
    header = ("Name", "From level", *(state.capitalize() for state in MessageState), "Goes to")
    table = [header, *((*row, one.receiver.shown) for row, one in zip(rows, states, strict=True))]
    print(output.table(table) if states else "Nobody is told of alarms yet. See `fdcore notify add --help`.")
    for one in states:
        if one.problem:
            print(f"{one.receiver.name}: {one.problem}")
