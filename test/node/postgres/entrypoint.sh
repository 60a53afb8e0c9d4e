#!/bin/sh
# Does what the sample needs of the public image's entrypoint: it makes the database at the first start.
set -eu
if [ ! -d "$PGDATA" ]; then
	rm -rf "$PGDATA.new"
	echo "$POSTGRES_PASSWORD" >/tmp/password
	initdb --pgdata="$PGDATA.new" --username=postgres --pwfile=/tmp/password --auth=scram-sha-256
	echo 'host all all all scram-sha-256' >>"$PGDATA.new/pg_hba.conf"
	echo "CREATE DATABASE $POSTGRES_DB" | postgres --single -D "$PGDATA.new" postgres
	mv "$PGDATA.new" "$PGDATA"
fi
chmod 700 "$PGDATA"
exec postgres -c listen_addresses='*' "$@"
