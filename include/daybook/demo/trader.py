"""Keeps the demo shop trading: each day is written just after it ends, hours before its run."""

import os
import time
from datetime import UTC, datetime

from daybook.days import ONE_DAY, day_of
from daybook.demo import shop
from daybook.postgres import connect
from daybook.settings import load_settings

if __name__ == "__main__":
    while True:
        zone = load_settings().timezone
        with connect(os.environ["DAYBOOK_SHOP_URL"]) as db:
            shop.trade(db, day_of(datetime.now(UTC), zone) - ONE_DAY, zone)
        time.sleep(20)
