package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.scheduler.state.Allocation;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A change to an allocation that exists. It names the change rather than the result, so that it can be made to the
 * current row without overwriting a newer report.
 *
 * @param seenStatus the status that the change was decided on
 * @param reason becomes the allocation's description, if it is stopped
 * @param wakeUp the evaluation that will look at it again, and when
 */
public record Amendment(
        String allocationId,
        ClientStatus seenStatus,
        Kind kind,
        String reason,
        @Nullable WakeUp wakeUp) {

    public enum Kind {
        STOP,
        /** Stops it because its index is beyond the count. */
        TRIM,
        /** Stops it, and gives up on hearing from its node. */
        LOSE,
        /** Its node is silent, but it may come back. */
        DISCONNECT,
        /** It came back, and stays. */
        RECONNECT,
        /** Moves it to the current release and deployment without a restart. */
        UPDATE,
        /** Changes nothing but its links to an evaluation or a successor. */
        NOTE;

        public boolean stops() {
            return this == STOP || this == TRIM || this == LOSE;
        }
    }

    public record WakeUp(String evalId, Instant time) {}

    static Amendment of(Allocation allocation, Kind kind, String reason) {
        return new Amendment(allocation.id(), allocation.status(), kind, reason, null);
    }

    Amendment waking(WakeUp when) {
        return new Amendment(allocationId, seenStatus, kind, reason, when);
    }
}
