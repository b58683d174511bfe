"""A year of a real shop, end to end."""

from datetime import date
from decimal import Decimal

import pytest

from daybook.core.errors import Blocked
from daybook.core.file_forms import Spelling
from daybook.core.postgres import connect
from include.shop import online_retail
from tests.support.project import ROOT

FILE = ROOT.parent / "shared" / "data" / "online_retail" / "online_retail.csv.gz"


@pytest.mark.skipif(not FILE.exists(), reason="UCI Online Retail is not part of the repository")
@pytest.mark.long
def test_two_bad_debt_entries_block_the_year_and_once_accepted_it_adds_up(storage):
    year = date(2010, 12, 1), date(2011, 12, 9)
    with storage.world(start_date=year[0], timezone="Europe/London") as world:
        with connect(world.shop_url) as db:
            online_retail.fill(db, FILE, Spelling())
        with pytest.raises(
            Blocked,
            match=r"^Blocked: 2 rows of shop\.orders fail `amount_not_negative` \(keys 563186, 563187;.*\nNothing",
        ):
            world.run(*year)
        world.decide("accept", "orders", 563186, 563187)
        world.finish()
        assert world.read(
            "select (select count(*) from analytics.fct_orders), (select count(*) from analytics.fct_order_items),"
            " sum(revenue), count(distinct business_date) from analytics.dm_sales"
        ) == [(25_900, 541_909, Decimal("9747747.934"), 305)]
