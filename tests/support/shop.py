"""Writes to the shop as its own application would, and reads what readers see. Days are those of March 2026."""

from datetime import date

import psycopg


def day(number):
    return date(2026, 3, number)


def at(when):
    """Noon UTC on a day of March, or the timestamp as given."""
    return f"2026-03-{when:02} 12:00Z" if isinstance(when, int) else when


def query(url, text, params=None):
    with psycopg.connect(url, autocommit=True, options="-c timezone=UTC") as db:
        cursor = db.execute(text, params)
        return cursor.fetchall() if cursor.description else None


class Shop:
    """Needs `shop_url`, `reader_url` and `warehouse_url`."""

    def shop(self, text, params=None):
        return query(self.shop_url, text, params)

    def read(self, text, params=None):
        return query(self.reader_url, text, params)

    def warehouse(self, text, params=None):
        return query(self.warehouse_url, text, params)

    def insert(self, table, when, **values):
        values = {"created_at": at(when), "updated_at": at(when)} | values
        self.shop(
            f"insert into {table} ({', '.join(values)}) values ({', '.join(['%s'] * len(values))})",
            list(values.values()),
        )

    def order(self, order_id, when, amount=10, **values):
        defaults = {"status": "paid", "region": "north", "currency": "EUR"}
        self.insert("orders", when, order_id=order_id, amount=amount, **(defaults | values))

    def line(self, order_item_id, order_id, when, quantity=1, unit_price=10):
        values = {"order_id": order_id, "product_id": 1, "quantity": quantity, "unit_price": unit_price}
        self.insert("order_items", when, order_item_id=order_item_id, **values)

    def payment(self, payment_id, order_id, when, amount):
        self.insert("payments", when, payment_id=payment_id, order_id=order_id, method="card", amount=amount)

    def customer(self, customer_id, when, segment, **values):
        self.insert("customers", when, customer_id=customer_id, segment=segment, **values)

    def update(self, table, key, when=None, **values):
        """With no `when`, updated_at stays where it is."""
        values |= {"updated_at": at(when)} if when else {}
        changes = ", ".join(f"{column} = %s" for column in values)
        self.shop(f"update {table} set {changes} where {table[:-1]}_id = %s", [*values.values(), key])

    def delete(self, table, key):
        self.shop(f"delete from {table} where {table[:-1]}_id = %s", [key])

    def orders(self, columns="amount"):
        """The published orders, by id."""
        rows = self.read(f"select order_id, {columns} from analytics.fct_orders")
        return {row[0]: row[1] if len(row) == 2 else row[1:] for row in rows}

    def sales(self):
        return self.read("select business_date, region, orders, revenue from analytics.dm_sales order by 1, 2")
