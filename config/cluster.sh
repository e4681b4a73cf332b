#!/bin/bash
# Usage: config/cluster.sh BUILD_FOLDER
#
# Runs NATS and three nodes on loopback until it is interrupted. Node one listens from PORT up, the
# others from PORT+10 and PORT+20, and NATS on PORT-1. With PORT=0, the system picks them all.
set -euo pipefail

here=$(dirname "$0")
build=$1
port=${PORT:-7770}
state=${STATE:-$build/cluster}
NODES=(one two three)
AVATARS=(demo alto bass chorus drums echo)
declare -A pids

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

# In a session of its own, so that Ctrl-C reaches only this script, which stops NATS last.
launch() {
    : >"$state/$1.log"
    setsid setpriv --pdeathsig TERM "${@:2}" >>"$state/$1.log" 2>&1 &
    pids[$1]=$!
}

is_running() {
    jobs -pr | grep -x "${pids[$1]:-none}" >/dev/null
}

await() {
    local name=$1 ready=$2 log=$state/$1.log
    until grep -q "$ready" "$log"; do
        is_running "$name" && sleep 0.05 && continue
        tail -n 1 "$log" >&2
        grep -qi 'in use' "$log" || fail "Could not start $name: see $log."
        fail "A port that $name needs is taken. Stop what has it, or move them all: make cluster PORT=8770"
    done
}

stop() {
    local name
    for name in "$@"; do
        if is_running "$name"; then kill "${pids[$name]}" && kill -CONT "${pids[$name]}"; fi
    done 2>/dev/null || true
    for name in "$@"; do wait "${pids[$name]:-}" 2>/dev/null || true; done
}

address() {
    sed -n "s/^ready .*\<$2=\([^ ]*\).*/\1/p" "$state/$1.log"
}

# Sets `command` to what starts the node with this index.
node_command() {
    local name=${NODES[$1]} first=$((port ? port + 10 * $1 : 0)) step=$((port ? 1 : 0))
    command=("$build/animad" --cluster "$nats_url" --node "$name" --state "$state/$name"
        --control "tcp://127.0.0.1:$first" --publish "tcp://127.0.0.1:$((first + step))"
        --http "127.0.0.1:$((first + 2 * step))")
}

start_nats() {
    local server
    server=$("$here/find-tool.sh" nats-server)
    launch nats "$server" -a 127.0.0.1 -p $((port - 1)) -js -sd "$state/nats"
    await nats 'Server is ready'
    nats_url=nats://$(sed -n 's/.*Listening for client connections on //p' "$state/nats.log")
}

start_nodes() {
    local index
    for index in "${!NODES[@]}"; do
        node_command "$index"
        launch "${NODES[index]}" "${command[@]}" --config "$here/animad.conf"
        await "${NODES[index]}" '^ready '
    done
}

control() {
    "$build/animactl" --url "$(address one control)" "$@"
}

spread_avatars() {
    local avatar
    # Node one started first, so it has taken all that an earlier run left.
    if [ -n "$resumed" ] && control drain one; then control drain one --undo; fi
    for avatar in "${AVATARS[@]}"; do
        control get "$avatar" 2>/dev/null || control spawn "$avatar" demo
    done
} >/dev/null

describe() {
    local name animactl=$build/animactl row='%-6s %-8s %-23s %s\n'
    [ "$port" -eq 7770 ] || animactl+=" --url $(address one control)"
    # shellcheck disable=SC2059 # one format for every row
    {
        printf "$row" '' Process Address Dashboard
        printf "$row" nats "${pids[nats]}" "$nats_url" ''
        for name in "${NODES[@]}"; do
            printf "$row" "$name" "${pids[$name]}" "$(address "$name" control)" "$(address "$name" http)"
        done
    }
    node_command 2
    cat <<END

Open a dashboard, and try these in another terminal.

See which node has each avatar, and command one through any node:
    $animactl list
    $animactl play bass Wave
Move a node's avatars away with no jump:
    $animactl drain two
Kill a node. The others take its avatars within seconds:
    kill -9 ${pids[three]}
Bring it back:
    ${command[*]}

Logs and lasting state are in $state. Ctrl-C stops the cluster.
END
}

if ! [[ $port =~ ^(0|[1-9][0-9]{3,4})$ ]] || [ "$port" -gt 65500 ]; then
    fail "PORT must be 0, or from 1000 to 65500."
fi
resumed=$(compgen -G "$state/nats/*" || true)
mkdir -p "$state"
exec {lock}>"$state/lock"
flock -n "$lock" || fail "A cluster is already running in $state."

trap 'trap "" INT TERM HUP; stop "${NODES[@]}"; stop nats' EXIT
trap 'exit 0' INT TERM HUP
start_nats
start_nodes
spread_avatars
describe
exec 2>/dev/null # a killed node is no news
wait
