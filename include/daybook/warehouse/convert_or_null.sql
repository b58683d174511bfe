create or replace function pg_temp.convert_or_null(written text, inout result anyelement) language plpgsql as $$
begin
    result := written;
exception when data_exception then
    result := null;
end $$
