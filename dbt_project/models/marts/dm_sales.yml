models:
  - name: dm_sales
    description: One row a complete day, region and currency with sales. Cancelled orders are left out.
    columns:
      - name: business_date
        description: The day that the orders were created, in the business time zone.
      - name: region
        description: "`unknown` for orders without one."
      - name: currency
        description: The currency of revenue. Nothing is converted.
      - name: orders
        description: How many orders there were.
      - name: revenue
        description: The sum of their amounts. Credit notes reduce it.
        data_tests: [not_null]

unit_tests:
  - name: cancelled_orders_are_left_out_and_credit_notes_count
    model: dm_sales
    overrides: {macros: {is_incremental: false, day_is_complete: "true"}}
    given:
      - input: ref('fct_orders')
        format: csv
        rows: |
          order_date,region,currency,status,amount
          2026-03-01,,EUR,paid,10
          2026-03-01,unknown,EUR,returned,-4
          2026-03-01,north,EUR,cancelled,99
    expect:
      rows:
        - {business_date: 2026-03-01, region: unknown, currency: EUR, orders: 2, revenue: "6.0000"}
