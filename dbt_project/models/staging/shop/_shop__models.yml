models:
  - name: stg_shop__orders
    description: One row an order, as last seen, with its status in Daybook's words and its business day.
    columns:
      - name: order_id
        data_tests: [unique, not_null]

  - name: stg_shop__order_items
    description: One row an order line, as last seen. Its order may not have arrived yet.
    columns:
      - name: order_item_id
        data_tests: [not_null]

  - name: stg_shop__payments
    description: One row a payment, as last seen. A refund is negative.
    columns:
      - name: payment_id
        data_tests: [not_null]

  - name: stg_shop__products
    description: One row a product, as last seen.
    columns:
      - name: product_id
        data_tests: [not_null]

  - name: stg_shop__customer_observations
    description: One row for each time that a customer was seen, or found to be gone. Personal columns stay in raw.
    columns:
      - name: is_gone
        description: Deleted at the source, or quarantined.
        data_tests: [not_null]

unit_tests:
  - name: statuses_map_in_any_case_and_unknown_ones_stay
    model: stg_shop__orders
    overrides: {macros: {is_incremental: false}}
    given:
      - input: source('shop', 'orders')
        rows:
          - {order_id: 1, status: " Canceled"}
          - {order_id: 2, status: on ice}
      - input: ref('order_statuses')
        rows:
          - {source_status: canceled, status: cancelled}
    expect:
      rows:
        - {order_id: 1, status: cancelled}
        - {order_id: 2, status: on ice}
