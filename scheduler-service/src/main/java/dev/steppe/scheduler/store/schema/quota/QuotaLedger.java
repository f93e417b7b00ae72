package dev.steppe.scheduler.store.schema.quota;

import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.store.schema.job.JobSpecReleaseTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One quota's use as a plan or a write would leave it. The placer and the writer each keep one, and so agree.
 *
 * <p>Use may be above a limit already, after the limit was lowered or a backup was restored. A plan may then use again
 * what it frees itself, so that rollouts, drains and the replacement of lost work go on, but may not raise the use.
 */
public final class QuotaLedger {
    private final String quota;
    private final QuotaTable quotas;
    private final Map<String, Long> limits;
    private final QuotaCharge atFirst;
    private QuotaCharge used;

    /** @param needed the use that the charge would bring */
    public record Shortfall(String resource, long needed, long limit) {
        /** In the words that Nomad's users know. */
        public String text() {
            return "%s exhausted (%d needed > %d limit)".formatted(resource, needed, limit);
        }
    }

    QuotaLedger(String quota, QuotaLimit limit, QuotaTable quotas) {
        this.quota = quota;
        this.quotas = quotas;
        this.limits = limit.ceilings();
        this.atFirst = quotas.usageOf(quota).used();
        this.used = atFirst;
    }

    public String quota() {
        return quota;
    }

    /** The limits that {@code charge} would pass. */
    public List<Shortfall> shortfalls(QuotaCharge charge) {
        List<Shortfall> found = new ArrayList<>();
        limits.forEach((resource, limit) -> {
            long needed = used.of(resource) + charge.of(resource);
            if (isTooMuch(resource, needed, limit)) {
                found.add(new Shortfall(resource, needed, limit));
            }
        });
        return found;
    }

    private boolean isTooMuch(String resource, long needed, long limit) {
        return needed > Math.max(limit, atFirst.of(resource));
    }

    /** What a live allocation of any namespace holds of this quota. */
    public QuotaCharge chargeOf(Allocation allocation) {
        return quotas.nameFor(allocation.job().namespace()).equals(quota)
                ? QuotaCharge.of(new JobSpecReleaseTable(quotas.state().rows(JobSpecReleaseTable.TABLE)), allocation)
                : QuotaCharge.NONE;
    }

    public void add(Allocation allocation) {
        used = used.plus(chargeOf(allocation));
    }

    public void release(Allocation allocation) {
        used = used.minus(chargeOf(allocation));
    }
}
