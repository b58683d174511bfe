-- Whether the log can follow a table, whether it does, and what would change if rows came or went without the log.
with tree as (

    select pg_class.* from pg_class
    where oid = to_regclass({table}) or oid in (select relid from pg_partition_tree(to_regclass({table})))

),

-- An update of a published table fails unless the table has a replica identity with no generated column.
-- The identity `full` would get one as soon as the table did.
identities as (

    select
        tree.oid,
        bool_and(attgenerated = '') and array_agg(attname::text) @> {key}::text[] as is_sound
    from tree
    join pg_index on indrelid = tree.oid and indimmediate
        and case relreplident when 'i' then indisreplident when 'd' then indisprimary end
    join pg_attribute on attrelid = tree.oid and attnum > 0 and not attisdropped
        and attnum = any((indkey::int2[])[:indnkeyatts - 1])
    group by tree.oid

),

-- Each of these can change with the rows' values, and leave nothing of them in the log.
shapes as (

    select concat('file ', oid, ':', relfilenode) as shape from tree

    union all

    select concat('attached ', inhrelid, ':', xmin) from pg_inherits where inhrelid in (select oid from tree)

    union all

    select concat('column ', attname, ':', attnum, ':', atttypid, ':', pg_enum.oid, ':', enumlabel)
    from pg_attribute
    join pg_type on pg_type.oid = atttypid
    left join pg_enum on enumtypid in (atttypid, typbasetype, typelem)
    where attrelid = to_regclass({table}) and attname = any({columns}::text[])

)

select
    to_regclass({table})::oid::bigint as oid,
    coalesce(bool_and(
        relkind in ('r', 'p') and relpersistence = 'p' and coalesce(is_sound, false)
        and not (relkind = 'r' and exists (select from pg_inherits where inhparent = tree.oid))
    ), false) as can_be_followed,
    (
        select member.oid from pg_publication_rel as member
        join pg_publication on pg_publication.oid = prpubid
        where pubname = {publication} and prrelid = to_regclass({table})
            and pubinsert and pubupdate and pubdelete and pubviaroot and to_jsonb(member) ->> 'prqual' is null
    ) as membership,
    (select md5(string_agg(shape, ' ' order by shape) || {key}::text) from shapes) as files
from tree
left join identities using (oid)
