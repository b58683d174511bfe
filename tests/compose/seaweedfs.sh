# The stand-in's entry point: like the real one, it runs as uid 1000, and has `server` preallocate its volumes.
set -e
if [ "$(id -u)" = 0 ]; then
  chown seaweed /data
  exec setpriv --reuid=seaweed --regid=seaweed --clear-groups sh "$0" "$@"
fi
shift
exec weed -logtostderr=true server -master.volumePreallocate "$@"
