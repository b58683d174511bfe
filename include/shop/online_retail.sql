-- From the lines of UCI Online Retail, in the temporary table `lines`, to the shop's tables.
create temp table invoices on commit drop as
select
    invoice,
    regexp_replace(invoice, '\.0$|\D', '', 'g')::bigint as order_id,
    min(customer_id) as customer_id,
    min(country) as country,
    sum(quantity * unit_price) as amount,
    min(sold_at) as created_at  -- a few invoices were typed in over more than a minute
from lines
group by invoice;

insert into orders
select
    order_id,
    customer_id,
    case when invoice ilike 'C%' then 'returned' else 'delivered' end,
    country,
    'GBP',
    amount,
    created_at,
    created_at
from invoices;

insert into customers
select customer_id, null, null, 'retail', min(created_at), min(created_at)
from invoices
where customer_id is not null
group by customer_id;

insert into products
select row_number() over (order by sku), sku, max(description), null, min(created_at), min(created_at)
from lines
join invoices using (invoice)
group by sku;

insert into order_items
select line, order_id, product_id, quantity, unit_price, invoices.created_at, invoices.created_at
from lines
join invoices using (invoice)
join products using (sku);

analyze customers, products, orders, order_items
