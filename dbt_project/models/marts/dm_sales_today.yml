models:
  - name: dm_sales_today
    description: One row an hour, region and currency with sales, on the day that is still open. Cancelled orders are left out.
    columns:
      - name: business_date
        description: The day on which the shop was last read.
      - name: hour
        description: The hour in which the orders were created, from 0 to 23, in the business time zone.
      - name: region
        description: "`unknown` for orders without one."
      - name: currency
        description: The currency of revenue. Nothing is converted.
      - name: orders
        description: How many orders there have been so far.
      - name: revenue
        description: The sum of their amounts.
