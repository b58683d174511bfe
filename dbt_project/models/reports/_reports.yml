sources:
  - name: analytics
    description: The published tables. Reports read these, so they never show what the gate has not passed.
    tables:
      - name: dm_sales
      - name: dm_sales_cumulative

models:
  - name: rpt_daily_revenue
    description: One row a day and currency with sales, with its running total.
    columns:
      - {name: business_date, data_type: date, description: The day on which the orders were created.}
      - {name: currency, data_type: text, description: Amounts are never converted.}
      - {name: orders, data_type: bigint, description: How many orders were not cancelled.}
      - {name: revenue, data_type: numeric, description: The sum of their amounts.}
      - {name: revenue_to_date, data_type: numeric, description: That of this day and all before it.}

  - name: rpt_region_revenue
    description: One row a day, region and currency with sales, with the average order.
    columns:
      - {name: business_date, data_type: date, description: The day on which the orders were created.}
      - {name: region, data_type: text, description: "`unknown` for orders that have none."}
      - {name: currency, data_type: text, description: Amounts are never converted.}
      - {name: orders, data_type: bigint, description: How many orders were not cancelled.}
      - {name: revenue, data_type: numeric, description: The sum of their amounts.}
      - {name: average_order, data_type: numeric, description: "Revenue over orders, to two decimals."}
