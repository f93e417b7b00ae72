package dev.steppe.model.protocol.usage;

import java.util.List;
import java.util.stream.IntStream;

/**
 * For how long a task used how much of one resource, in MHz or MB. Each bucket is a tenth wider than the one before, so
 * any number of samples takes a few dozen figures, and histograms add up across allocations and time.
 *
 * @param sum of each sample times its seconds
 * @param buckets the seconds spent in each bucket, from {@code firstBucket} on
 */
public record UsageHistogram(int min, int peak, double sum, int firstBucket, List<Long> buckets) {
    public static final UsageHistogram EMPTY = new UsageHistogram(0, 0, 0, 0, List.of());

    private static final double GROWTH = 1.1;

    /** Below about this value, buckets are one unit wide. */
    private static final double LINEAR_BELOW = 10;

    private static final int LAST_BUCKET = bucketOf(Integer.MAX_VALUE);

    public static UsageHistogram of(double value, long seconds) {
        int whole = Math.clamp((long) Math.ceil(value), 0, Integer.MAX_VALUE);
        return new UsageHistogram(whole, whole, Math.max(0, value) * seconds, bucketOf(whole), List.of(seconds));
    }

    public UsageHistogram plus(UsageHistogram other) {
        if (buckets.isEmpty() || other.buckets.isEmpty()) {
            return buckets.isEmpty() ? other : this;
        }
        int first = Math.min(firstBucket, other.firstBucket);
        int end = Math.max(firstBucket + buckets.size(), other.firstBucket + other.buckets.size());
        List<Long> added = IntStream.range(first, end)
                .mapToObj(bucket -> secondsIn(bucket) + other.secondsIn(bucket))
                .toList();
        return new UsageHistogram(Math.min(min, other.min), Math.max(peak, other.peak), sum + other.sum, first, added);
    }

    /** Summed over the allocations that were measured. */
    public long seconds() {
        return buckets.stream().mapToLong(Long::longValue).sum();
    }

    public double mean() {
        return sum / Math.max(1, seconds());
    }

    /** What the task stayed within for this percentage of the time: never too low, and at most a bucket too high. */
    public int percentile(double percent) {
        double remaining = seconds() * percent / 100;
        for (int at = 0; at < buckets.size(); at++) {
            remaining -= buckets.get(at);
            if (remaining <= 0) {
                return (int) Math.min(peak, Math.round(LINEAR_BELOW * (Math.pow(GROWTH, firstBucket + at) - 1)));
            }
        }
        return peak;
    }

    /** Whether {@link #of} and {@link #plus} could have made this. */
    public boolean isWellFormed() {
        return min >= 0
                && peak >= min
                && sum >= 0
                && sum <= Long.MAX_VALUE
                && firstBucket >= 0
                && firstBucket <= LAST_BUCKET + 1 - buckets.size()
                && buckets.stream().allMatch(it -> it != null && it >= 0 && it <= Integer.MAX_VALUE);
    }

    private long secondsIn(int bucket) {
        return bucket < firstBucket || bucket >= firstBucket + buckets.size() ? 0 : buckets.get(bucket - firstBucket);
    }

    private static int bucketOf(int value) {
        return (int) Math.ceil(Math.log1p(value / LINEAR_BELOW) / Math.log(GROWTH));
    }
}
