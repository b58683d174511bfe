MODEL (name analytics.dm_sales_cumulative, kind FULL, audits (not_null(columns := revenue_to_date)));

select
  business_date::date,
  currency::text,
  (sum(sum(revenue)) over (partition by currency order by business_date))::numeric(28, 4) as revenue_to_date
from analytics.dm_sales
group by business_date, currency
