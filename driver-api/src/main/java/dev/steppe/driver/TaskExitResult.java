package dev.steppe.driver;

/**
 * How a run ended. {@code signal} is 0 unless one killed it, and {@code message} says anything unusual.
 *
 * @param atShutdown the machine's shutdown ended the run, so its code says nothing about its work
 */
public record TaskExitResult(int code, int signal, boolean outOfMemory, String message, boolean atShutdown) {
    /** The code of a run that SIGKILL ended. */
    public static final int KILLED = 137;

    /** The message for a run that failed after the kernel had killed one of its child processes for lack of memory. */
    public static final String CHILD_OUT_OF_MEMORY =
            "the kernel had killed another of its processes for lack of memory";

    public TaskExitResult(int code, int signal, boolean outOfMemory, String message) {
        this(code, signal, outOfMemory, message, false);
    }

    public static TaskExitResult of(int code) {
        return new TaskExitResult(code, 0, false, "");
    }

    /** The run is gone, and nothing tells how it ended. */
    public static TaskExitResult unknown(String message) {
        return new TaskExitResult(-1, 0, false, message);
    }

    /** The same exit, caused by the machine's shutdown. The task starts again with no attempt used. */
    public TaskExitResult byShutdown() {
        return new TaskExitResult(code, signal, outOfMemory, "ended by the machine's shutdown", true);
    }

    public boolean successful() {
        return code == 0 && signal == 0 && !atShutdown;
    }
}
