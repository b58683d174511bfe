sources:
  - name: analytics
    description: The published tables. Reports read these, so they never show what the gate has not passed.
    tables:
      - name: dm_sales
      - name: dm_sales_cumulative

models:
  - name: rpt_daily_revenue
    description: One row a day and currency with sales, with its running total.

  - name: rpt_region_revenue
    description: One row a day, region and currency with sales, with the average order.
