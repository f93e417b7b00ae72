package dev.steppe.scheduler.scheduling.reconcile;

/** Why an allocation was stopped, in the words that users see. */
final class Reasons {
    static final String JOB_STOPPED = "alloc not needed as the job is stopped";
    static final String NOT_NEEDED = "alloc not needed due to job update";
    static final String UPDATED = "alloc is being updated due to job update";
    static final String MIGRATING = "alloc is being migrated";
    static final String RESCHEDULED = "alloc was rescheduled because it failed";
    static final String LOST = "alloc is lost since its node is down";
    static final String UNKNOWN = "alloc is unknown since its node is disconnected";
    static final String DUPLICATE = "alloc not needed as another has taken its place";
    static final String FINISHED = "alloc not needed as its work is finished";
    static final String CANARY = "canary not needed as its deployment has ended";

    private Reasons() {}

    static String unsuited(String rule) {
        return "alloc no longer suits its node: " + rule;
    }
}
