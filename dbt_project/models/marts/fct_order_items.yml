models:
  - name: fct_order_items
    description: One row an order line, as it is now. A line waits until its order has arrived.
    columns:
      - name: order_item_id
        description: The line.
        data_tests: [unique]
      - name: order_id
        description: Its order, which is always in fct_orders.
      - name: product_id
        description: Its product, which may not have arrived yet.
      - name: quantity
        description: Negative on a credit note.
      - name: unit_price
        description: In the order's currency.
      - name: order_date
        description: The order's business day.

unit_tests:
  - name: a_line_waits_for_its_order
    model: fct_order_items
    overrides: {macros: {is_incremental: false}}
    given:
      - input: ref('stg_shop__order_items')
        rows:
          - {order_item_id: 1, order_id: 1}
          - {order_item_id: 2, order_id: 2}
      - input: ref('stg_shop__orders')
        rows:
          - {order_id: 1, order_date: 2026-03-01}
    expect:
      rows:
        - {order_item_id: 1, order_date: 2026-03-01}
