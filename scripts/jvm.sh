# shellcheck shell=bash
# How each command's JVM is started, from a checkout, a package or an image alike. LIB is a directory of jars.

SERVICE_OPTIONS=(--enable-native-access=ALL-UNNAMED -XX:+UseCompactObjectHeaders -XX:+ExitOnOutOfMemoryError)
# A replaced container keeps its name but not its address, so the JVM must not remember one for long.
SERVICE_OPTIONS+=(-Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1)
# With its usual inlining, the optimising compiler takes a third of two cores for a minute, and gains little here.
SERVICE_OPTIONS+=(-XX:FreqInlineSize=50 -XX:InlineSmallCode=500 -XX:MaxInlineLevel=6)
# It also waits for code that is four times as hot.
SERVICE_OPTIONS+=(-XX:Tier4InvocationThreshold=20000 -XX:Tier4MinInvocationThreshold=2400 -XX:Tier4CompileThreshold=60000)
# A method that the cache's training never ran would stay a hundred times longer in the interpreter, and a lukewarm one
# would be compiled twice.
SERVICE_OPTIONS+=(-XX:+UnlockDiagnosticVMOptions -XX:Tier0ProfileDelayFactor=2 -XX:Tier3DelayOn=0)
SERVICE_OPTIONS+=(-XX:Tier2InvokeNotifyFreqLog=15 -XX:Tier2BackedgeNotifyFreqLog=17)
# Left alone, the collector takes ten times the memory that is in use, to save a few percent of time.
SERVICE_OPTIONS+=(-Xms32m -XX:GCTimeRatio=4)
# In so tight a heap it would also mark without pause.
SERVICE_OPTIONS+=(-XX:InitiatingHeapOccupancyPercent=75 -XX:-G1UseAdaptiveIHOP)
# The protobuf in Ratis uses sun.misc.Unsafe, of which the JVM would warn at each start.
SERVICE_OPTIONS+=(--sun-misc-unsafe-memory-access=allow)
SMALL_JVM=(--enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xms16m)
LITTLE_SPARE_HEAP=(-XX:MinHeapFreeRatio=20 -XX:MaxHeapFreeRatio=40)
# An agent runs on every machine: it compiles only what is hot, and keeps its heap close to what is live.
AGENT_OPTIONS=("${SERVICE_OPTIONS[@]}" "${SMALL_JVM[@]}" -XX:CompileThresholdScaling=5 -XX:SoftRefLRUPolicyMSPerMB=0 -Ddev.steppe.pageOut=true)
AGENT_OPTIONS+=(-XX:NewRatio=6 -XX:MinHeapFreeRatio=10 -XX:MaxHeapFreeRatio=20 -XX:-ShrinkHeapInSteps -XX:MarkSweepAlwaysCompactCount=1)
# A cache would hold machine code for the CPU that made it, which the JVM runs on any other unchecked (JDK-8388703).
CACHE_OPTIONS=(-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching)
# Mapping a cache at a random address rewrites most of its pages, which can then be neither shared nor dropped.
CACHE_OPTIONS+=(-XX:ArchiveRelocationMode=0)

# run_steppe JAVA LIB COMMAND ARGS...: becomes the JVM, so that signals reach it. ROOT holds deploy/.
run_steppe() {
  local java=$1 lib=$2 program=services options=("${SERVICE_OPTIONS[@]}") main own=()
  local command=$3
  if [[ $3 == server && ${4:--} != -* ]]; then command=cli; fi # such as `server members`
  case $command in
    dev) main=(dev.steppe.dev.DevApplication) options+=("${LITTLE_SPARE_HEAP[@]}") ;;
    fleet) main=(dev.steppe.dev.FleetApplication) ;;
    server) main=(dev.steppe.dev.ServerApplication) options+=("${LITTLE_SPARE_HEAP[@]}") ;;
    scheduler) main=(dev.steppe.scheduler.SchedulerApplication) ;;
    gateway) main=(dev.steppe.gateway.GatewayApplication) ;;
    agent) main=(dev.steppe.agent.AgentApplication) program=agent options=("${AGENT_OPTIONS[@]}") ;;
    *) main=(dev.steppe.cli.Main "$3") program=cli options=("${SMALL_JVM[@]}" "-Dsteppe.home=$ROOT") ;;
  esac
  if [[ -f $lib/$program.aot ]]; then
    options+=("-XX:AOTCache=$lib/$program.aot" "${CACHE_OPTIONS[@]}" '-Xlog:aot*=off' '-Xlog:cds*=off')
  fi
  # The JVM spells file names by the locale, and in the bare one cannot spell a task's name that is not ASCII.
  if [[ -z ${LC_ALL:-}${LC_CTYPE:-}${LANG:-} ]]; then export LC_CTYPE=C.UTF-8; fi
  read -ra own <<<"${STEPPE_JAVA_OPTS:-}"
  exec "$java" "${options[@]}" ${own[@]+"${own[@]}"} -cp "$lib/$program.path.jar" "${main[@]}" "${@:4}"
}

# rehearse JAVA LIB PROGRAM JAVA-ARGS...: records a short run as the JDK's ahead-of-time cache, which halves the time
# to start. The run is out of reach of the settings that are meant for a real cluster.
rehearse() (
  cd "$2" || exit
  [[ ! -f $3.aot ]] || exit 0
  # shellcheck disable=SC2046 # names of variables hold no spaces
  unset $(compgen -e STEPPE_) $(compgen -e NOMAD_)
  "$1" -XX:AOTCacheOutput="$3.partial" "${CACHE_OPTIONS[@]}" -cp "$2/$3.path.jar" "${@:4}" </dev/null >"$3.log" 2>&1 &&
    mv "$3.partial" "$3.aot" && rm "$3.log"
)

# make_start_up_caches JAVA LIB: if it fails, LIB/*.log says why, and everything still works.
make_start_up_caches() {
  rehearse "$1" "$2" services "${SERVICE_OPTIONS[@]}" dev.steppe.dev.AotTrainingRun &&
    rehearse "$1" "$2" agent "${AGENT_OPTIONS[@]}" -XX:-AOTRecordTraining dev.steppe.agent.AgentTrainingRun &&
    rehearse "$1" "$2" cli "${SMALL_JVM[@]}" -XX:-AOTRecordTraining dev.steppe.cli.Rehearsal
}
