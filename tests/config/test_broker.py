import pytest
from django.db import connection, transaction
from django_q.models import OrmQ
from django_q.signing import SignedPackage
from django_q.tasks import async_task

from config import broker


@pytest.fixture
def queue(database, monkeypatch):
    """Takes the next task's name."""
    monkeypatch.setattr(broker, "TICK_SECONDS", 0.2)
    taker = broker.Broker()

    def take(ticks=False):
        while True:
            for _, package in taker.dequeue():
                name = SignedPackage.loads(package)["args"][0]["func"]
                if ticks or name != broker.TICK:
                    return name

    yield take
    connection.close()


def test_ticks_come_without_a_row(queue):
    assert [queue(ticks=True), queue(ticks=True)] == [broker.TICK] * 2


def test_tasks_come_in_order_and_only_once(queue):
    async_task("first")
    async_task("second")
    assert [queue(), queue()] == ["first", "second"]
    assert not OrmQ.objects.exists()


def test_a_task_is_rolled_back_with_its_transaction(queue):
    with transaction.atomic():
        async_task("undone")
        transaction.set_rollback(True)
    async_task("kept")
    assert queue() == "kept"


def test_a_task_with_a_wrong_signature_is_dropped(queue):
    OrmQ.objects.create(key="trialcore", payload="not:ours")
    async_task("ours")
    assert queue() == "ours"
