models:
  - name: dm_order_statuses
    description: One row a day, status and currency. It shows where each day's orders stand now.
    columns:
      - name: order_date
        description: The day that the orders were created, in the business time zone.
      - name: status
        description: Their status now.
      - name: currency
        description: The currency of amount.
      - name: orders
        description: How many orders there are.
      - name: amount
        description: The sum of their amounts.

unit_tests:
  - name: an_incremental_run_takes_the_day_of_run_date
    model: dm_order_statuses
    overrides:
      macros: {is_incremental: true}
      vars: {run_date: "2026-03-02"}
    given:
      - {input: this, rows: []}
      - input: ref('fct_orders')
        format: csv
        rows: |
          order_date,status,currency,amount
          2026-03-01,paid,EUR,10
          2026-03-02,paid,EUR,20
          2026-03-02,paid,EUR,5
    expect:
      rows:
        - {order_date: 2026-03-02, status: paid, orders: 2}
