model: stg_shop__payments

checks:
  - name: amount_is_a_number
    severity: block
    type: expect_column_values_to_be_between
    kwargs: {column: amount, max_value: 1.0e+30}
