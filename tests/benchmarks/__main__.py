"""`make bench ARGS="runs --peers DIR"`. With no name, every benchmark runs."""

import argparse
import json
import os
import pkgutil
import platform
from importlib import import_module
from pathlib import Path

import django

# A benchmark is a module here with `measure()`.
NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if "\ndef measure(" in Path(__file__).with_name(f"{module.name}.py").read_text()
]

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"one of {', '.join(NAMES)}")
parser.add_argument("--peers", help="the folder in which the peer kit's setup.sh installed the peers")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}")
if arguments.peers:
    os.environ["BENCH_PEERS"] = arguments.peers

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
for name in arguments.names or NAMES:
    print(f"\n{name}", flush=True)
    for figure, value in import_module(f"tests.benchmarks.{name}").measure().items():
        print(f"  {figure}: {value if isinstance(value, str) else json.dumps(value)}", flush=True)
