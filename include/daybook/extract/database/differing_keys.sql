-- The keys, as JSON, that one side lacks or on whose row the two sides disagree.
select to_jsonb(keys)::text
from (
    select {key}
    from ({ours}) as ours
    full join theirs using ({key})
    where ours._hash is distinct from theirs._hash
) as keys
