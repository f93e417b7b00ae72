package dev.steppe.model.evaluation;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.version.SinceFeatureVersion;

/** Why an evaluation exists. */
public enum Trigger {
    @JsonProperty("job-register")
    JOB_REGISTER,
    @JsonProperty("job-deregister")
    JOB_DEREGISTER,
    @JsonProperty("job-scaling")
    JOB_SCALING,
    @JsonProperty("periodic-job")
    PERIODIC_JOB,
    @JsonProperty("node-update")
    NODE_UPDATE,
    @JsonProperty("node-drain")
    NODE_DRAIN,
    @JsonProperty("alloc-stop")
    ALLOC_STOP,
    @JsonProperty("alloc-failure")
    ALLOC_FAILURE,
    @JsonProperty("rolling-update")
    ROLLING_UPDATE,
    @JsonProperty("deployment-watcher")
    DEPLOYMENT_WATCHER,
    @JsonProperty("failed-follow-up")
    FAILED_FOLLOW_UP,
    @JsonProperty("max-plan-attempts")
    MAX_PLAN_ATTEMPTS,
    @JsonProperty("queued-allocs")
    QUEUED_ALLOCS,
    @JsonProperty("preemption")
    PREEMPTION,
    @JsonProperty("max-disconnect-timeout")
    MAX_DISCONNECT_TIMEOUT,
    @JsonProperty("reconnect")
    RECONNECT,
    @SinceFeatureVersion(2)
    @JsonProperty("rebalance")
    REBALANCE,
    /** A job's dependencies are met, or an allocation that a later group waits for has finished. */
    @SinceFeatureVersion(2)
    @JsonProperty("dependency-met")
    DEPENDENCY_MET,
    /** A child that waited has its turn. */
    @SinceFeatureVersion(2)
    @JsonProperty("queue-turn")
    QUEUE_TURN
}
