model: fct_orders
day: order_date

# On a scheduled run, against the median of the same weekday over eight weeks. `closed_days` are left out.
volume:
  - {alert_below: 0.4, hold_below: 0.8, min_median: 20}

checks:
  # A status that seeds/order_statuses.csv does not map arrives here in the shop's own word.
  - name: status_is_mapped
    severity: block
    type: expect_column_values_to_be_in_set
    kwargs: {column: status, value_set: [placed, paid, shipped, delivered, cancelled, returned]}

  - name: status_is_present
    severity: block
    type: expect_column_values_to_not_be_null
    kwargs: {column: status}

  - name: currency_is_present
    severity: block
    type: expect_column_values_to_not_be_null
    kwargs: {column: currency}

  - name: amount_is_present
    severity: block
    type: expect_column_values_to_not_be_null
    kwargs: {column: amount}

  - name: day_is_present
    severity: block
    type: expect_column_values_to_not_be_null
    kwargs: {column: order_date}

  # Postgres also has dates such as infinity, and the year 20260.
  - name: day_is_plausible
    severity: block
    type: expect_column_values_to_be_between
    kwargs: {column: order_date, min_value: 1900-01-01, max_value: 2199-12-31}

  # Postgres sorts NaN above every number, so only an upper bound catches it.
  - name: amount_is_a_number
    severity: block
    type: expect_column_values_to_be_between
    kwargs: {column: amount, max_value: 1.0e+30}

  # A returned order may be a credit note.
  - name: amount_not_negative
    severity: block
    type: expect_column_values_to_be_between
    kwargs: {column: amount, min_value: 0}
    where: status <> 'returned'

  # Real shops have each of the following on most days.
  - name: has_lines
    severity: warn
    type: expect_column_values_to_be_between
    kwargs: {column: items, min_value: 1}

  - name: amount_matches_lines
    severity: warn
    type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: amount, column_B: items_amount}

  - name: amount_matches_payments
    severity: warn
    type: expect_column_pair_values_to_be_equal
    kwargs: {column_A: amount, column_B: paid_amount}
    where: status in ('paid', 'shipped', 'delivered')
