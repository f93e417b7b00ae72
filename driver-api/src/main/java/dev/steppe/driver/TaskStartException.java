package dev.steppe.driver;

/** Why a task could not be prepared or started. The message is shown to the job's owner as a task event. */
public final class TaskStartException extends Exception {
    private static final long serialVersionUID = 1;

    public static final String DRIVER = "Driver Failure";
    public static final String SETUP = "Setup Failure";

    private final String eventType;
    private final boolean recoverable;

    private TaskStartException(String eventType, String message, boolean recoverable) {
        super(message);
        this.eventType = eventType;
        this.recoverable = recoverable;
    }

    /** Another attempt may work, so the task's restart policy applies. */
    public static TaskStartException recoverable(String eventType, String message) {
        return new TaskStartException(eventType, message, true);
    }

    /** The task fails at once. */
    public static TaskStartException fatal(String eventType, String message) {
        return new TaskStartException(eventType, message, false);
    }

    public String eventType() {
        return eventType;
    }

    public boolean isRecoverable() {
        return recoverable;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
