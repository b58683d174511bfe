-- End the analysts' sessions for which the pipeline has been waiting.
select pg_terminate_backend(blocker.pid)
from pg_locks as wanted
join pg_stat_activity as waiter using (pid)
join pg_stat_activity as blocker on blocker.pid = any(pg_blocking_pids(waiter.pid))
where not wanted.granted
    and wanted.waitstart < now() - make_interval(secs => {seconds})
    and (waiter.usename, waiter.datname) = (current_user, current_database())
    and blocker.usename <> current_user
    and pg_has_role(blocker.usesysid, to_regrole('analyst'), 'member')
    and pg_has_role(blocker.usesysid, 'usage')
