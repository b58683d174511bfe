-- An Asset with a URI of the form daybook://analytics/x takes its name, analytics.x, as its URI, and keeps its events.
create temp table renamed on commit drop as select id, name, uri from asset where uri like 'daybook://analytics/%';

delete from asset_active where name in (select name from renamed);
delete from asset where name in (select name from renamed) and uri = name;
update asset set uri = name where id in (select id from renamed);
insert into asset_active (name, uri) select name, name from renamed
