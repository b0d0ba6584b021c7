# How each of Vitess's servers is started over Varve. What a script starts here is stopped when it ends.
#
# Ports, all on 127.0.0.1:
#   22000 etcd     22001 its peers
#   22010 vtctld   22011 its gRPC
#   22020 vtgate   22021 its gRPC    22306 its MySQL protocol
#   221NN Varve number NN   222NN its vttablet   224NN that one's gRPC

VITESS_VERSION=v0.24.4 # Vitess 24.0.4, as a Go module
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
vitess=${XDG_CACHE_HOME:-$HOME/.cache}/varve-vitess/$VITESS_VERSION
dir=${SHARDS_DIR:-varve-shards}
cell=local
etcd=127.0.0.1:22000
# An unmanaged vttablet insists on a password.
password=example

fail() {
  echo "$*" >&2
  exit 1
}

build_vitess() {
  [ ! -d "$vitess/bin" ] || return 0
  command -v go >/dev/null || fail "Go is missing, and Vitess is built with it; see https://go.dev/doc/install"
  echo "Building Vitess in $vitess, once. It takes about 8 minutes of CPU."
  mkdir -p "$vitess"
  (
    cd "$vitess"
    [ -f go.mod ] || go mod init vitess-programs
    go get -tool vitess.io/vitess/go/cmd/{vtctld,vtctldclient,vtgate,vttablet}@$VITESS_VERSION
    CGO_ENABLED=0 go build -ldflags='-s -w' -o unfinished/ tool
    chmod -R a+rX unfinished
    mv unfinished bin
  )
}

prepare() {
  for program in etcd mysql; do
    command -v $program >/dev/null || fail "$program is missing; on Debian: apt-get install etcd-server mariadb-client"
  done
  build_vitess
  if [ -z "${VARVE:-}" ]; then
    cargo build --release --manifest-path "$here/../../Cargo.toml" -p varve
    VARVE=$(realpath "${CARGO_TARGET_DIR:-$here/../../target}/release/varve")
  fi
  mkdir -p "$dir"
  started=()
  trap stop EXIT
  trap 'exit 0' INT TERM
}

stop() {
  # The last goes first, so that each can still reach those that it needs.
  for pid in "${started[@]}"; do
    if kill "$pid" 2>/dev/null; then wait "$pid" || true; fi
  done
}

# start LOG COMMAND...: in a session of its own, so that Ctrl-C reaches only `stop`.
start() {
  setsid "${@:2}" >>"$dir/$1.log" 2>&1 &
  started=($! "${started[@]}")
}

need_ports() {
  for port; do
    ! (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null || fail "another program is using port $port"
  done
}

# Repeats a command until it succeeds, for up to two minutes.
retry() {
  local said deadline=$((SECONDS + 120))
  until said=$("$@" 2>&1); do
    for pid in "${started[@]}"; do
      kill -0 "$pid" 2>/dev/null || fail "A server has stopped; see the logs in $dir."
    done
    [ $SECONDS -lt $deadline ] || fail "$said"$'\n'"Gave up on '$*'; see the logs in $dir."
    sleep 0.5
  done
}

# sql PORT [OPTION...]
sql() {
  mysql --no-defaults -uroot -h127.0.0.1 -P"$1" "${@:2}"
}

vtctldclient() {
  "$vitess/bin/vtctldclient" --server 127.0.0.1:22011 "$@"
}

# start_vitess LOG PROGRAM PORT GRPC_PORT [FLAG...]
start_vitess() {
  local as_user=()
  need_ports "$3" "$4"
  # Vitess's servers refuse to run as root. They keep no files, and `nobody` needs no way into root's home
  # to run a program in the current folder.
  [ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
  start "$1" env --chdir="$vitess/bin" "${as_user[@]}" "./$2" \
    --topo-implementation etcd2 --topo-global-server-address $etcd --topo-global-root /vitess/global \
    --bind-address 127.0.0.1 --port "$3" --grpc-bind-address 127.0.0.1 --grpc-port "$4" \
    --config-file-not-found-handling ignore "${@:5}"
}

start_control() {
  need_ports 22000 22001
  start etcd etcd --data-dir "$dir/etcd" --listen-client-urls http://$etcd --advertise-client-urls http://$etcd \
    --listen-peer-urls http://127.0.0.1:22001
  start_vitess vtctld vtctld 22010 22011 --service-map grpc-vtctl,grpc-vtctld
  retry vtctldclient GetCellInfoNames
  vtctldclient UpdateCellInfo --root /vitess/$cell --server-address $etcd $cell >/dev/null
}

# start_varve NUMBER [FLAG...]
start_varve() {
  local port=$((22100 + $1))
  need_ports $port
  start "varve-$1" "$VARVE" serve --data "$dir/$1" --memory 256M --server-id "$1" --port $port "${@:2}"
  retry sql $port -e 'DO 0'
}

# admit_vitess NUMBER KEYSPACE: makes the tablet's account and database in that Varve.
admit_vitess() {
  retry sql $((22100 + $1)) -e "
    CREATE DATABASE IF NOT EXISTS $2;
    CREATE USER IF NOT EXISTS vitess@'127.0.0.1' IDENTIFIED BY '$password';
    GRANT ALL ON *.* TO vitess@'127.0.0.1'"
}

# start_tablet NUMBER KEYSPACE SHARD: with any further flags in $VTTABLET_FLAGS.
start_tablet() {
  local logins=() more
  read -ra more <<<"${VTTABLET_FLAGS:-}"
  for role in app allprivs appdebug dba filtered repl; do
    logins+=("--db-$role-user" vitess "--db-$role-password" $password)
  done
  start_vitess "vttablet-$1" vttablet $((22200 + $1)) $((22400 + $1)) \
    --unmanaged --db-host 127.0.0.1 --db-port $((22100 + $1)) "${logins[@]}" \
    --tablet-path "$cell-$1" --tablet-hostname 127.0.0.1 \
    --init-keyspace "$2" --init-shard "$3" --init-db-name-override "$2" --init-tablet-type replica \
    --service-map grpc-queryservice,grpc-tabletmanager,grpc-updatestream "${more[@]}"
}

# name_primary NUMBER KEYSPACE SHARD
name_primary() {
  retry vtctldclient TabletExternallyReparented "$cell-$1"
  # A new tablet takes workflows only a moment later.
  retry vtctldclient Workflow --keyspace "$2" list --shards="$3"
}

# start_shard NUMBER KEYSPACE SHARD: a Varve and its tablet, as the shard's primary.
start_shard() {
  start_varve "$1"
  admit_vitess "$1" "$2"
  start_tablet "$@"
  name_primary "$@"
}

start_gate() {
  need_ports 22306
  start_vitess vtgate vtgate 22020 22021 --cell $cell --cells-to-watch $cell --tablet-types-to-wait PRIMARY \
    --mysql-server-bind-address 127.0.0.1 --mysql-server-port 22306 --mysql-auth-server-impl none \
    --service-map grpc-vtgateservice --tablet-refresh-interval 5s
}
