package dev.steppe.model.protocol;

/**
 * {@code POST /internal/v1/node/{id}/restart-turn?index=&wait=}: an allocation asks for its turn to restart with a changed
 * template or token, or says how that went. Blocks until its group's turns change after {@code index}.
 */
public record RestartTurnRequest(String allocationId, Step step) {
    public enum Step {
        ASK,
        /** Asks for an allocation that is unhealthy already, so that it has nothing to lose by not waiting. */
        ASK_WHILE_UNHEALTHY,
        HEALTHY,
        FAILED
    }

    public enum Verdict {
        GO,
        WAIT,
        HALTED,
        /** The group takes no turns. */
        UNPACED
    }

    /** @param blocker the allocation that is restarting, or that failed to */
    public record Reply(Verdict verdict, String blocker, long index) {}
}
