"""Events follow the ledger."""

import json
from urllib.parse import quote

from confluent_kafka import Consumer, Producer

from daybook.publish import events
from tests.support.servers import Inbox, serving


def deliver(world):
    site = world.site
    with site.warehouse() as db:
        return events.deliver(site, db)


def route(monkeypatch, url):
    monkeypatch.setenv("AIRFLOW_CONN_READY", f"generic://:{quote(url, safe='')}@")


def test_a_webhook_hears_of_each_change_once_and_in_order_after_an_outage(storage, monkeypatch):
    with storage.world(event_routes="[ready]") as world, serving(Inbox) as hook:
        route(monkeypatch, f"{hook.url}/ready")
        world.order(1, 1)
        world.run(1)
        hook.status = 503
        assert deliver(world) == {"ready": "it answered 503"}
        world.run(1, reextract=True)
        world.update("orders", 1, amount=11)
        world.run(1, reextract=True)
        hook.status = 200
        assert deliver(world) == deliver(world) == {}
        assert [(event["publication"], event["days"]) for _, _, event in hook.taken] == [
            (1, ["2026-03-01"]),
            (3, ["2026-03-01"]),
        ]
        assert len({headers["Idempotency-Key"] for _, headers, _ in hook.taken}) == 2


def test_kafka_gets_the_event(storage, monkeypatch):
    cluster = Producer({"test.mock.num.brokers": 1})
    [broker] = cluster.list_topics(timeout=30).brokers.values()
    with storage.world(event_routes="[ready]") as world:
        route(monkeypatch, f"kafka://{broker.host}:{broker.port}/data-ready")
        world.order(1, 1)
        world.run(1)
        assert deliver(world) == {}
    consumer = Consumer(
        {"bootstrap.servers": f"{broker.host}:{broker.port}", "group.id": "test", "auto.offset.reset": "earliest"}
    )
    consumer.subscribe(["data-ready"])
    message = consumer.poll(60)
    consumer.close()
    event = json.loads(message.value())
    assert "analytics.dm_sales" in event["tables"]
    assert message.headers() == [("Idempotency-Key", event["id"].encode())]


def test_lineage_leads_from_the_source_table_to_the_published_one(storage):
    with serving(Inbox) as inbox, storage.world(lineage=f"{{type: http, url: '{inbox.url}', timeout: 5}}") as world:
        world.order(1, 1)
        world.run(1)
        assert deliver(world) == {}
    assert [event["eventType"] for _, _, event in inbox.taken[:2]] == ["START", "COMPLETE"]
    reached = {"shop.public.orders"}
    for _ in inbox.taken:
        for _, _, event in inbox.taken:
            if reached & {each["name"] for each in event["inputs"]}:
                reached |= {each["name"] for each in event["outputs"]}
    assert {
        f"{world.site.lake.prefix}shop/orders",
        "warehouse.marts.fct_orders",
        "warehouse.analytics.dm_sales",
    } <= reached
    assert "warehouse.analytics.dim_product" not in reached
