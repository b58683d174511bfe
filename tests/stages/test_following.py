"""What a DAG of one's own is told has changed."""

from daybook.publish import following
from tests.support.shop import day


def take(world, route="mine", followed=(), up_to=None, fails=False):
    with world.site.warehouse() as db:
        changes = following.changes_for(world.site, db, route, list(followed), up_to)
        if not fails:
            following.mark_handled(db, route, changes)
    return changes


def test_each_follower_gets_each_changed_day_until_it_has_handled_it(world):
    world.order(1, 1)
    world.order(2, 2)
    world.insert("products", 1, product_id=1, sku="a")
    world.run(1, 3)
    assert take(world, fails=True).days == take(world).days == [day(1), day(2), day(3)]
    assert take(world).days == []

    world.update("orders", 1, when=4, amount=11)
    world.run(4)
    assert take(world, "other", up_to=1).published_days == {"shop": [day(1), day(2), day(3)]}
    # The second day's running total has changed too.
    assert take(world, "other").days == take(world, followed=["dm_sales"]).days == [day(1), day(2), day(4)]

    # dim_product has no day column, so its change may bear on any day of a follower that reads it.
    world.update("products", 1, sku="b")
    world.reconcile()
    assert take(world, "other", followed=["dm_sales"]).days == []
    assert take(world, followed=["dim_product"]).days == [day(1), day(2), day(3), day(4)]
