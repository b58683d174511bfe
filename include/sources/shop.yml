# The shop's database. Only the columns listed here are ever read. docs/sources.md explains each key.
connection: shop
dags: orders

tables:
  customers:
    key: [customer_id]
    cursors: [created_at, updated_at]
    personal: [email, full_name]
    columns:
      customer_id: bigint
      email: text
      full_name: text
      segment: text
      created_at: timestamptz
      updated_at: timestamptz

  products:
    key: [product_id]
    cursors: [created_at, updated_at]
    columns:
      product_id: bigint
      sku: text
      name: text
      category: text
      created_at: timestamptz
      updated_at: timestamptz

  orders:
    key: [order_id]
    cursors: [created_at, updated_at]
    columns:
      order_id: bigint
      customer_id: bigint
      status: text
      region: text
      currency: text
      amount: numeric(18,4)
      created_at: timestamptz
      updated_at: timestamptz

  order_items:
    key: [order_item_id]
    cursors: [created_at, updated_at]
    columns:
      order_item_id: bigint
      order_id: bigint
      product_id: bigint
      quantity: integer
      unit_price: numeric(18,4)
      created_at: timestamptz
      updated_at: timestamptz

  payments:
    key: [payment_id]
    cursors: [created_at, updated_at]
    columns:
      payment_id: bigint
      order_id: bigint
      method: text
      amount: numeric(18,4)
      created_at: timestamptz
      updated_at: timestamptz
