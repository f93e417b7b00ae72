package dev.steppe.scheduler.scheduling.reconcile.result;

/** Why an allocation was stopped, in the words that users see. */
public final class AllocationStopReasons {
    public static final String JOB_STOPPED = "alloc not needed as the job is stopped";
    public static final String NOT_NEEDED = "alloc not needed due to job update";
    public static final String UPDATED = "alloc is being updated due to job update";
    public static final String MIGRATING = "alloc is being migrated";
    static final String RESCHEDULED = "alloc was rescheduled because it failed";
    public static final String LOST = "alloc is lost since its node is down";
    static final String UNKNOWN = "alloc is unknown since its node is disconnected";
    public static final String DUPLICATE = "alloc not needed as another has taken its place";
    public static final String FINISHED = "alloc not needed as its work is finished";
    public static final String SURGE_ABANDONED = "alloc not needed as the one that it was to replace stays for now";
    public static final String CANARY = "canary not needed as its deployment has ended";

    private AllocationStopReasons() {}

    public static String nodeInfeasible(String rule) {
        return "alloc no longer suits its node: " + rule;
    }
}
