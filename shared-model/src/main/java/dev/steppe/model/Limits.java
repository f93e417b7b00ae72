package dev.steppe.model;

/** The limits on a request's size. Each is listed in {@code docs/reference/limits.md}. */
public final class Limits {
    public static final int BODY_BYTES = 16 * 1024 * 1024;
    public static final int JSON_DEPTH = 100;
    public static final int JSON_TOKENS = 1_000_000;
    public static final int NAME_LENGTH = 256;
    public static final int GROUPS_PER_JOB = 1_000;
    public static final int TASKS_PER_GROUP = 256;
    public static final int ALLOCATIONS_PER_JOB = 100_000;
    public static final int PORTS_PER_GROUP = 2_048;
    public static final int DEVICE_BLOCKS_PER_GROUP = 64;
    public static final int DEVICES_PER_NODE = 256;
    public static final int SHARES_PER_DEVICE = 1_000;
    public static final int VOLUMES_PER_GROUP = 256;
    public static final int VOLUMES = 50_000;
    public static final int VOLUME_BYTES = 64 * 1024;
    public static final int PLUGINS_PER_NODE = 64;
    public static final int RULES_PER_LIST = 256;
    public static final int WAITING_DISPATCHES = 100_000;
    public static final int JOB_SOURCE_BYTES = 1024 * 1024;
    public static final int SCALING_NOTE_BYTES = 64 * 1024;

    private Limits() {}
}
