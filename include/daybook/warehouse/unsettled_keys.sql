-- After a first load: the keys whose one current version is not alone in raw. Nearly all are in place already.
select {key} from {raw} group by {key} having count(*) > 1 or bool_or(_deleted or _is_quarantined)

union

select {key} from only {versions} as version
where not exists (select from {raw} as later where {same_key} and later._observed_at >= version._observed_at)
