# shellcheck shell=bash
# Sourced by bin/stateward in a source checkout. Builds the command if the build is missing or stale,
# and sets `install_directory` and `cache_directory` to the current build.
#
# Each build compiles a copy of the sources in a new directory under target/builds, and then updates
# the symlink target/stateward. A build therefore never modifies files that a running command, a
# detached Flink or another build uses.

current=$root/target/stateward
backend_jars=(stateward-backend.jar stateward-backend-flink-1.20.jar)
sources=(pom.xml .mvn)
for pom in "$root"/*/pom.xml; do
  module=${pom#"$root"/}
  module=${module%/pom.xml}
  for part in pom.xml src/main src/assembly; do
    [[ ! -e $root/$module/$part || $module/$part == benchmarks/src/* ]] || sources+=("$module/$part")
  done
done

is_build_current() {
  local jar
  for jar in "${backend_jars[@]}"; do
    [[ -e $root/runtime/target/$jar ]] || return 1
  done
  [[ -e $current/started ]] &&
    [[ -z $(cd "$root" && find "${sources[@]}" -newer "$current/started" -print -quit) ]]
}

# Deletes each build that is not current, not in progress, and not in the arguments of any process.
delete_unused_builds() {
  local build build_name processes
  processes=$(ps -A -ww -o args= 2>/dev/null) || return 0
  for build in "$root"/target/builds/*; do
    build_name=${build##*/}
    [[ $build -ef $current || $processes == *"/builds/$build_name/"* ]] ||
      kill -0 "${build_name%%.*}" 2>/dev/null || rm -rf "$build"
  done
}

build_distribution() {
  local build jar
  command -v mvn >/dev/null || fail "building stateward needs Maven 3.10 or later on PATH"
  print_message "Building stateward..."
  build=$(mktemp -d "$root/target/builds/$$.XXXXXX")
  chmod 755 "$build"
  touch "$build/started"
  mkdir "$build/work"
  (cd "$root" && tar -cf - "${sources[@]}") | tar -xmf - -C "$build/work"
  if ! (cd "$build/work" &&
    mvn -q -B -Pdist,-archive -Dmaven.test.skip=true -pl savepoint-cli -am package </dev/null >&2); then
    rm -rf "$build"
    fail "the build failed"
  fi
  mv "$build"/work/savepoint-cli/target/stateward/* "$build"
  mkdir -p "$root/runtime/target"
  for jar in "${backend_jars[@]}"; do
    cp "$build/backend/$jar" "$root/runtime/target/$jar.$$"
    mv -f "$root/runtime/target/$jar.$$" "$root/runtime/target/$jar"
  done
  rm -rf "$build/work"
  create_aot_cache snapshot "$build" "$build" &
  create_aot_cache job "$build" "$build"
  wait $!
  ln -sfn "builds/${build##*/}" "$current"
  delete_unused_builds
}

if ! is_build_current; then
  mkdir -p "$root/target/builds" || fail "cannot build in $root"
  (
    # Concurrent builds are safe; the lock only avoids a redundant second build.
    if command -v flock >/dev/null; then flock 9; fi
    is_build_current || build_distribution
  ) 9>"$root/target/build.lock"
fi
install_directory=$(cd -P "$current" && pwd)
cache_directory=$install_directory
