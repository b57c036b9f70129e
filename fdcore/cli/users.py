"""`fdcore users`."""

import argparse
import getpass
import sys

from fdcore.cli import add_home, output
from fdcore.errors import BadSetting
from fdcore.plant import Accounts, Role, find_home

_ROLES = [role.value for role in Role]
_ASKED = "The password is asked for, or read from standard input."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    add_home(actions.add_parser("list", help="list the users and their roles (the default)"))
    add = actions.add_parser("add", help="add a user; from the first one on, everybody signs in", epilog=_ASKED)
    role = actions.add_parser("role", help="change a user's role")
    password = actions.add_parser("password", help="set a user's password, and sign them out", epilog=_ASKED)
    remove = actions.add_parser("remove", help="remove a user, and sign them out")
    for action in (add, role, password, remove):
        action.add_argument("name", metavar="NAME")
        add_home(action)
    add.add_argument("--role", choices=_ROLES, help="default: admin for the first user, then viewer")
    role.add_argument("role", choices=_ROLES)


def run(args: argparse.Namespace) -> int:
    home = find_home(args.home)
    output.tell(f"Workspace: {home}")
    accounts = Accounts(home)
    match args.action:
        case "add":
            role = Role(args.role or (Role.VIEWER if accounts.exist() else Role.ADMIN))
            print(f"Added {accounts.add(args.name, _password(), role).name} as {role}.")
        case "role":
            accounts.set_role(args.name, Role(args.role))
            print(f"{args.name} now has the {args.role} role.")
        case "password":
            accounts.set_password(accounts.get(args.name).name, _password())
            print(f"{args.name} has a new password, and is signed out everywhere.")
        case "remove":
            accounts.remove(args.name)
            print(f"Removed {args.name}.")
        case _:
            rows = [(user.name, user.role) for user in accounts.all()]
            print(output.table([("User", "Role"), *rows]) if rows else "There are no users, so nobody signs in.")
    return 0


def _password() -> str:
    """Never an argument: those show in the process list and stay in the shell's history."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("Once more: "):
        raise BadSetting("The two passwords differ, so nothing was changed. Try again.")
    return password
