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
          - {order_id: 1, status: " Canceled", _deleted: false, _is_quarantined: false}
          - {order_id: 2, status: on ice, _deleted: false, _is_quarantined: false}
      - input: ref('order_statuses')
        rows:
          - {source_status: canceled, status: cancelled}
    expect:
      rows:
        - {order_id: 1, status: cancelled}
        - {order_id: 2, status: on ice}

  - name: the_latest_observation_wins_even_if_backdated
    model: stg_shop__payments
    overrides: {macros: {is_incremental: false}}
    given:
      - input: source('shop', 'payments')
        format: csv
        rows: |
          payment_id,method,updated_at,_observed_at,_deleted,_is_quarantined
          1,card,2026-03-05,2026-03-06,false,false
          1,cash,2026-03-01,2026-03-07,false,false
          2,card,2026-03-05,2026-03-06,false,false
          2,,,2026-03-07,true,false
          3,card,2026-03-05,2026-03-06,false,false
          3,cash,2026-03-06,2026-03-07,false,true
    expect:
      rows:
        - {payment_id: 1, method: cash}
