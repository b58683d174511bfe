# The stand-in's entry point: like the real one, it makes a cluster from the password file, and runs as uid 999.
set -e
[ "$(id -u)" = 0 ] && exec setpriv --reuid=postgres --regid=postgres --clear-groups sh "$0" "$@"
if [ ! -d "$PGDATA" ]; then
  initdb --username=postgres --pwfile="$POSTGRES_PASSWORD_FILE" --encoding=UTF8 --locale=C.UTF-8
  echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
fi
exec "$@"
