MODEL (name analytics.dim_customer, kind VIEW);

select customer_id, segment, valid_from, valid_to, valid_to is null as is_current
from analytics.customer_versions
