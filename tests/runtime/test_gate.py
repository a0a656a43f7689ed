import asyncio

from hypothesis import given
from hypothesis import strategies as st

from runtime.llm.gate import Gate
from tenants import background


async def pass_through(gate, flow, log, status=200):
    ticket = await gate.enter(flow)
    try:
        log.append((flow, gate.active))
        await asyncio.sleep(0)
    finally:
        gate.leave(ticket, status)


def crowd(gate, flows, status=200):
    async def run():
        await asyncio.gather(*(pass_through(gate, flow, log, status) for flow in flows))

    log = []
    background.run(run())
    return log


def test_a_small_run_does_not_wait_for_a_big_one():
    assert "".join(flow for flow, _ in crowd(Gate(1), "aaaaaabb")) == "aababaaa"


def test_one_burst_of_refusals_halves_the_limit_once_and_it_recovers():
    gate = Gate(8)
    crowd(gate, "a" * 8, status=429)
    assert gate.limit == 4
    crowd(gate, "a" * 40)
    assert gate.limit == 8


@given(
    st.integers(1, 4), st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([200, 429]), st.booleans()))
)
def test_cancelled_calls_lose_no_slot(ceiling, plan):
    gate, log = Gate(ceiling), []

    async def run():
        tasks = [asyncio.create_task(pass_through(gate, flow, log, status)) for flow, status, _ in plan]
        for task, (*_, cancelled) in zip(reversed(tasks), plan, strict=True):
            await asyncio.sleep(0)
            if cancelled:
                task.cancel()
        await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 5)

    background.run(run())
    assert gate.active == 0
    assert all(active <= ceiling for _, active in log)
