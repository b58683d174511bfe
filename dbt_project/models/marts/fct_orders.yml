models:
  - name: fct_orders
    description: One row an order, as it is now.
    columns:
      - name: order_id
        description: The order.
        data_tests: [unique, not_null]
      - name: customer_id
        description: Null for a guest.
      - name: segment
        description: The customer's segment when they ordered. Null for a guest, and until the customer arrives.
      - name: status
        description: One of placed, paid, shipped, delivered, cancelled and returned.
      - name: region
        description: Where the order went, if that is known.
      - name: currency
        description: The currency of every amount on this row.
      - name: amount
        description: The order's total, as the shop states it.
      - name: items
        description: How many lines the order has.
      - name: items_amount
        description: The sum of quantity × unit_price over its lines; 0 if it has none.
      - name: paid_amount
        description: Payments less refunds; 0 if there are none.
      - name: order_date
        description: The day that the order was created, in the business time zone.

unit_tests:
  - name: lines_and_payments_do_not_multiply_each_other
    model: fct_orders
    overrides: {macros: {is_incremental: false}}
    given:
      - input: ref('stg_shop__orders')
        rows:
          - {order_id: 1, customer_id: 7, ordered_at: "2026-03-01 10:00Z"}
          - {order_id: 2, customer_id: 7, ordered_at: "2026-03-05 00:00Z"}
          - {order_id: 3, ordered_at: "2026-03-05 10:00Z"}
      - input: ref('stg_shop__order_items')
        rows:
          - {order_id: 1, quantity: 2, unit_price: 5}
          - {order_id: 1, quantity: 1, unit_price: 3}
      - input: ref('stg_shop__payments')
        rows:
          - {order_id: 1, amount: 13}
          - {order_id: 1, amount: -3}
      - input: ref('dim_customer')
        rows:
          - {customer_id: 7, segment: new, valid_from: "1900-01-01 00:00Z", valid_to: "2026-03-05 00:00Z"}
          - {customer_id: 7, segment: vip, valid_from: "2026-03-05 00:00Z"}
    expect:
      rows:
        - {order_id: 1, segment: new, items: 2, items_amount: "13.0000", paid_amount: "10.0000"}
        - {order_id: 2, segment: vip, items: 0, items_amount: 0, paid_amount: 0}
        - {order_id: 3, segment: null, items: 0, items_amount: 0, paid_amount: 0}
