#!/usr/bin/env python
"""Django's management commands, and those of `trialcore`."""

import os
import sys

from config import cli

if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1] in cli.command_names():
        sys.exit(cli.main())
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    execute_from_command_line()
