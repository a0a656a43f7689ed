"""`trialcore serve --demo`: serves the example agent, evaluates it, and prints the way in."""

import os
import threading

from aiohttp import web
from django.conf import settings
from django.db import connection

from config.demo import seeding, shop
from tenants import background
from tenants.console.links import org_url
from tenants.operators.setup import guest_path


async def _complete(request: web.Request) -> web.Response:
    return web.json_response(shop.complete(await request.json()))


async def _use_tool(request: web.Request) -> web.Response:
    return web.json_response(shop.use_tool(request.match_info["name"], await request.json()))


async def _serve(port: int) -> None:
    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", _complete), web.post("/tools/{name}", _use_tool)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()


def main(port: int) -> None:
    background.run(_serve(port))
    actor = seeding.example_open(f"http://127.0.0.1:{port}")
    runs = seeding.first_runs(actor)
    page = org_url(actor, "run", runs[-1].id) if runs else org_url(actor, "home")
    for run in runs:
        steps = f"{run.passed_steps} of {run.total_steps} steps passed"
        print(f"Example agent, version {run.agent_version}: {run.status}, {steps}")
    print(f"Open the example: {settings.PUBLIC_URL}{guest_path(actor.organisation, page)}")
    seeding.real_model_try(actor)
    seeding.traffic_analyse(actor)
    connection.close()
    threading.Event().wait()


main(int(os.environ["CORE_DEMO_PORT"]))
