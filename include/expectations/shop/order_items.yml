model: fct_order_items
day: order_date

checks:
  - name: price_is_a_number
    severity: block
    type: expect_column_values_to_be_between
    kwargs: {column: unit_price, max_value: 1.0e+30}

  - name: quantity_is_positive
    severity: warn
    type: expect_column_values_to_be_between
    kwargs: {column: quantity, min_value: 1}

  - name: price_is_positive
    severity: warn
    type: expect_column_values_to_be_between
    kwargs: {column: unit_price, min_value: 0, strict_min: true}
