-- `in` never finds a null, so rows with a null in their key are added, but only if such a key is touched.
do $view$ begin
    if exists (select from _touched where not _touched is not null) then
        create temp view {view} as
        select * from {input} where ({key}) in (select * from _touched)
        union all
        select * from {input} where not row({key}) is not null;
    else
        create temp view {view} as select * from {input} where ({key}) in (select * from _touched);
    end if;
end $view$
