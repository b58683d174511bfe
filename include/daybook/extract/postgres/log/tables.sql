-- Whether the log can follow a table, whether it does, and what would change if rows came or went without the log.
with tree as (

    select pg_class.* from pg_class
    where oid = to_regclass({table}) or oid in (select relid from pg_partition_tree(to_regclass({table})))

),

-- An update of a published table fails unless the table has a replica identity with no generated column.
identities as (

    select
        tree.oid,
        bool_and(attgenerated = '') and array_agg(attname::text) @> {key}::text[] as is_sound
    from tree
    left join pg_index on indrelid = tree.oid and indimmediate
        and case relreplident when 'i' then indisreplident when 'd' then indisprimary end
    join pg_attribute on attrelid = tree.oid and attnum > 0 and not attisdropped
        and (attnum = any((indkey::int2[])[:indnkeyatts - 1]) or (relreplident = 'f' and relkind = 'r'))
    group by tree.oid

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
    md5(string_agg(concat(tree.oid, ':', relfilenode), ' ' order by tree.oid) || {key}::text) as files
from tree
left join identities using (oid)
