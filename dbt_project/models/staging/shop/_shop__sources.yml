sources:
  - name: shop
    schema: raw_shop
    description: >
      The shop's rows as they were last read. `versions` gives the earlier ones too.
    tables:
      - name: customers
      - name: products
      - name: orders
      - name: order_items
      - name: payments
