-- Whether this server holds every commit made before an instant. An idle primary commits nothing that would show it,
-- so a replica also passes once it has replayed all that the primary had when it last spoke.
select
    not pg_is_in_recovery()
    or coalesce(pg_last_xact_replay_timestamp() >= {instant}, false)
    or exists (
        select from pg_stat_wal_receiver
        where status = 'streaming' and last_msg_send_time >= {instant} and latest_end_lsn <= pg_last_wal_replay_lsn()
    )
