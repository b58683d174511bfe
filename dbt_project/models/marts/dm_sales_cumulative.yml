models:
  - name: dm_sales_cumulative
    description: One row a currency and day on which it had sales.
    columns:
      - name: business_date
        description: The day.
      - name: currency
        description: The currency of revenue_to_date.
      - name: revenue_to_date
        description: All revenue in this currency up to and including this day.
        data_tests: [not_null]

unit_tests:
  - name: the_total_carries_across_regions_and_empty_days
    model: dm_sales_cumulative
    overrides: {macros: {is_incremental: false}}
    given:
      - input: ref('dm_sales')
        format: csv
        rows: |
          business_date,region,currency,revenue
          2026-03-01,north,EUR,10
          2026-03-01,south,EUR,5
          2026-03-02,north,GBP,7
          2026-03-04,north,EUR,1
    expect:
      rows:
        - {business_date: 2026-03-01, currency: EUR, revenue_to_date: 15}
        - {business_date: 2026-03-02, currency: GBP, revenue_to_date: 7}
        - {business_date: 2026-03-04, currency: EUR, revenue_to_date: 16}
