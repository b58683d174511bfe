models:
  - name: dim_product
    description: One row a product, as it is now.
    columns:
      - name: product_id
        description: The product.
        data_tests: [unique]
      - name: sku
        description: The shop's own code for it.
      - name: name
        description: Its name, if it has one.
      - name: category
        description: Its category, if it has one.

unit_tests:
  - name: a_product_without_a_name_is_kept
    model: dim_product
    overrides: {macros: {is_incremental: false}}
    given:
      - input: ref('stg_shop__products')
        rows:
          - {product_id: 1, sku: "007"}
    expect:
      rows:
        - {product_id: 1, sku: "007", name: null}
