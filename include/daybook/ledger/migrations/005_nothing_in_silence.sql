-- The values of a person whose erasure has begun, until a search finds none of them.
create table daybook.erasing (
    source text not null,
    table_name text not null,
    key jsonb not null,
    column_name text not null,
    value text not null
);

-- For dbt, in a model's own transaction: keep analysts from a private table's personal columns.
create function daybook.hide_from_analysts(model regclass, personal text[]) returns void language plpgsql as $$
declare
    others text;
begin
    if to_regrole('analyst') is null or not exists (
        select from pg_attribute where attrelid = model and attname = any(personal) and not attisdropped
    ) or not has_table_privilege('analyst', model, 'select') then
        return;
    end if;
    select string_agg(quote_ident(attname), ', ') into others from pg_attribute
    where attrelid = model and attnum > 0 and not attisdropped and attname <> all(personal);
    execute format('revoke all on %s from analyst', model);
    if others is not null then
        execute format('grant select (%s) on %s to analyst', others, model);
    end if;
end $$;

-- For an analyst's dbt. With the right to create any schema, an analyst could own one that is later published in.
create function daybook.create_own_schema(name text) returns void language plpgsql security definer set search_path = '' as $$
begin
    if not pg_has_role(session_user, 'analyst', 'member') or not starts_with(name, session_user || '_') then
        raise 'Your schemas must be called %_<something>, and generate_schema_name gives %.', session_user, name;
    end if;
    execute format('create schema if not exists %I authorization analyst', name);
end $$;
