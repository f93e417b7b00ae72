package dev.steppe.system.harness;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.awaitility.core.ConditionTimeoutException;

/** Waits for conditions, with a patience that suits a loaded machine and a launcher that may have to build. */
public final class Waits {
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience.seconds", 180));

    private Waits() {}

    public static void until(String what, BooleanSupplier condition) {
        until(what, condition::getAsBoolean, Boolean::booleanValue);
    }

    public static <T> T until(String what, Callable<T> read, Predicate<T> wanted) {
        try {
            return await(what)
                    .atMost(PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(50))
                    .pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .until(read, wanted);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(e.getMessage(), e);
        }
    }
}
