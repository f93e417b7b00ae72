package dev.steppe.scheduler.scheduling.reconcile;

import dev.steppe.model.Ids;
import dev.steppe.model.evaluation.Evaluation;
import dev.steppe.model.evaluation.Trigger;
import dev.steppe.scheduler.state.Tables;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The delayed evaluations that one evaluation asks for. Things that fall due together share one. */
final class WakeUps {
    private static final long GRAIN_MILLIS = 250;

    private final Tables state;
    private final Evaluation parent;
    private final RandomGenerator random;
    private final List<Evaluation> created = new ArrayList<>();
    private @Nullable Map<Instant, String> byTime;

    WakeUps(Tables state, Evaluation parent, RandomGenerator random) {
        this.state = state;
        this.parent = parent;
        this.random = random;
    }

    /** Makes sure of an evaluation at or just after {@code due}. */
    Amendment.WakeUp at(Instant due, Trigger trigger) {
        Instant time =
                Instant.ofEpochMilli(Math.ceilDiv(due.plusNanos(999_999).toEpochMilli(), GRAIN_MILLIS) * GRAIN_MILLIS);
        String id = waiting().computeIfAbsent(time, _ -> {
            created.add(parent.followUp(Ids.next(random), trigger).withWaitUntil(time));
            return created.getLast().id();
        });
        return new Amendment.WakeUp(id, time);
    }

    List<Evaluation> created() {
        return List.copyOf(created);
    }

    private Map<Instant, String> waiting() {
        if (byTime == null) {
            byTime = new HashMap<>();
            for (Evaluation other : state.evaluations().openOf(parent.jobKey())) {
                if (other.status() == Evaluation.Status.PENDING
                        && other.waitUntil() != null
                        && !other.id().equals(parent.id())) {
                    byTime.put(other.waitUntil(), other.id());
                }
            }
        }
        return byTime;
    }
}
