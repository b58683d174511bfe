sources:
  - name: shop
    schema: raw_shop
    description: >
      Every version of every row that was read from the shop. Read these tables through `current_rows` or `versions`.
    tables:
      - name: customers
      - name: products
      - name: orders
      - name: order_items
      - name: payments
