-- The type that raw keeps each column of a source table in. Domains become their base type. Lengths and time
-- precisions are dropped, and a type that the warehouse may not have (an enum, an extension's) becomes text.
with recursive columns as (

    select attnum, attname, atttypid as type_id, atttypmod as modifier
    from pg_attribute
    where attrelid = to_regclass({relation}) and attnum > 0 and not attisdropped

    union all

    select attnum, attname, typbasetype, typtypmod
    from columns
    join pg_type on pg_type.oid = type_id
    where typtype = 'd'

)

select
    attname,
    case
        when typnamespace <> 'pg_catalog'::regnamespace then case typcategory when 'A' then 'text[]' else 'text' end
        when typname in ('varchar', 'bpchar', 'name', 'char') or typname like 'reg%' then 'text'
        when typname = 'money' then 'numeric'
        when typname in ('_varchar', '_bpchar', '_money') then 'text[]'
        when typname in ('numeric', 'bit', '_bit') then format_type(type_id, modifier)
        else format_type(type_id, null)
    end as stored_type,
    typname as base_type
from columns
join pg_type on pg_type.oid = type_id
where typtype <> 'd'
order by attnum
