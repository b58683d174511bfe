models:
  - name: int_customer_changes
    description: One row for each observation at which a customer appeared, changed segment or went, numbered in order.
    columns:
      - name: changed_at
        description: The source's updated_at, where it is later than every one seen before; otherwise null.
