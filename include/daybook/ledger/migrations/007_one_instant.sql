-- A batch that was read before its day had ended.
alter table daybook.batches add is_open boolean not null default false;

-- ledger/landings.py and ledger/slots.py explain these two.
create table daybook.landings (
    source text not null,
    observed_at timestamptz not null,
    days date[] not null,
    is_finished boolean not null default false,
    primary key (source, observed_at)
);

create table daybook.slots (
    source text primary key,
    name text not null,
    publication bigint not null,
    position text not null,
    tables jsonb not null,
    open_day date
);

-- One row. Each build writes the setting here.
create table daybook.calendar (start_date date);
insert into daybook.calendar values (null);

-- The days that have been read since they ended, in the loads up to a mark. The first day also stands for all before it.
create function daybook.complete_days(of_source text, mark bigint default null) returns datemultirange
language plpgsql stable security definer set search_path = '' as $$
begin
    if to_regnamespace('raw_' || of_source) is null then
        raise 'There is no source %. Give the name of its file in include/sources.', of_source;
    end if;
    return (
        select coalesce(range_agg(daterange(case when day > start_date then day end, day, '[]')), '{}')
        from daybook.batches, daybook.calendar
        where source = of_source and day is not null and not is_open and load_id <= coalesce(mark, load_id)
    );
end $$;

create function daybook.read_at(of_source text) returns timestamptz
language sql stable security definer set search_path = '' as $$
    select max(observed_at) from daybook.batches where source = of_source
$$;

-- For readers: each day of which they see anything.
create view daybook.days as
select source, day, bool_or(not is_open) as is_complete, max(observed_at) as read_at
from daybook.batches, (select * from daybook.publications order by publication_id desc limit 1) as latest
where day is not null and load_id <= coalesce((behind ->> source)::bigint, mark)
group by source, day;
