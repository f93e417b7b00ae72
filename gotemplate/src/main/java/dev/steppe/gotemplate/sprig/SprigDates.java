package dev.steppe.gotemplate.sprig;

import static java.util.Objects.requireNonNull;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.GoTime;
import dev.steppe.gotemplate.GoTimeLayout;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Sprig's functions on times and durations. The local zone is UTC, so that every node renders the same text. */
final class SprigDates {
    private static final String HTML_DATE = "2006-01-02";
    private static final Pattern DURATION_PART =
            Pattern.compile("\\G(\\d{1,19}(?:\\.\\d{0,19})?|\\.\\d{1,19})(ns|us|µs|ms|s|m|h)");
    private static final Map<String, Long> NANOS_PER_UNIT = Map.of(
            "ns",
            1L,
            "us",
            1_000L,
            "µs",
            1_000L,
            "ms",
            1_000_000L,
            "s",
            1_000_000_000L,
            "m",
            60_000_000_000L,
            "h",
            3_600_000_000_000L);
    private static final List<Map.Entry<String, Duration>> ROUND_UNITS = List.of(
            Map.entry("y", Duration.ofDays(365)),
            Map.entry("mo", Duration.ofDays(30)),
            Map.entry("d", Duration.ofDays(1)),
            Map.entry("h", Duration.ofHours(1)),
            Map.entry("m", Duration.ofMinutes(1)),
            Map.entry("s", Duration.ofSeconds(1)));

    private SprigDates() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("now", 0, args -> GoTime.value(args, GoTime.now()));
        sprig.add("date", 2, args -> format(args.text(0), args.get(1), "UTC"));
        sprig.add("dateInZone date_in_zone", 3, args -> format(args.text(0), args.get(1), args.text(2)));
        sprig.add("htmlDate", 1, args -> format(HTML_DATE, args.get(0), "UTC"));
        sprig.add("htmlDateInZone", 2, args -> format(HTML_DATE, args.get(0), args.text(1)));
        sprig.add(
                "unixEpoch", 1, args -> String.valueOf(GoTime.argument(args, 0).toEpochSecond()));
        sprig.add("mustToDate", 2, args -> GoTime.value(args, GoTimeLayout.parse(args.text(0), args.text(1))));
        sprig.add("toDate", 2, args -> {
            try {
                return GoTime.value(args, GoTimeLayout.parse(args.text(0), args.text(1)));
            } catch (DateTimeException _) {
                return GoTime.value(args, GoTime.ZERO);
            }
        });
        sprig.add(
                "dateModify date_modify",
                2,
                args -> GoTime.value(
                        args,
                        GoTime.argument(args, 1).plus(duration(args.text(0)).orElse(Duration.ZERO))));
        sprig.add(
                "mustDateModify must_date_modify",
                2,
                args -> GoTime.value(
                        args,
                        GoTime.argument(args, 1)
                                .plus(duration(args.text(0))
                                        .orElseThrow(() -> args.error("the text is not a duration such as -1.5h")))));
        sprig.add(
                "ago",
                1,
                args -> print(Math.round(
                        Duration.between(time(args.get(0)), GoTime.now()).toMillis() / 1e3)));
        sprig.add("duration", 1, args -> print(NumberUtils.toLong(args.printed(0))));
        sprig.add("durationRound", 1, SprigDates::roundDuration);
    }

    /** A number is seconds since 1970, and anything else that is no time stands for now. */
    private static ZonedDateTime time(@Nullable Object value) {
        return value instanceof Long seconds
                ? Instant.ofEpochSecond(seconds).atZone(ZoneOffset.UTC)
                : GoTime.of(value).orElseGet(GoTime::now);
    }

    private static String format(String layout, @Nullable Object time, String zoneName) {
        ZoneId zone;
        try {
            zone = ZoneId.of(zoneName);
        } catch (DateTimeException _) {
            zone = ZoneOffset.UTC;
        }
        return GoTimeLayout.format(layout, time(time).withZoneSameInstant(zone));
    }

    private static Optional<Duration> duration(String text) {
        String unsigned = text.replaceFirst("^[+-]", "");
        Matcher part = DURATION_PART.matcher(unsigned);
        long nanos = 0;
        int end = 0;
        for (; part.find(); end = part.end()) {
            nanos += new BigDecimal(part.group(1))
                    .multiply(BigDecimal.valueOf(requireNonNull(NANOS_PER_UNIT.get(part.group(2)))))
                    .longValue();
        }
        boolean whole = unsigned.equals("0") || (end > 0 && end == unsigned.length());
        return whole ? Optional.of(Duration.ofNanos(text.startsWith("-") ? -nanos : nanos)) : Optional.empty();
    }

    private static String print(long seconds) {
        long size = Math.abs(seconds);
        return (seconds < 0 ? "-" : "") + (size >= 3600 ? size / 3600 + "h" : "")
                + (size >= 60 ? size / 60 % 60 + "m" : "") + size % 60 + "s";
    }

    private static String roundDuration(FunctionArguments args) {
        Duration length = GoTime.of(args.get(0))
                .map(time -> Duration.between(time, GoTime.now()))
                .or(() -> args.get(0) instanceof Long nanos
                        ? Optional.of(Duration.ofNanos(nanos))
                        : duration(args.printed(0)))
                .orElse(Duration.ZERO)
                .abs();
        return ROUND_UNITS.stream()
                .filter(unit -> length.compareTo(unit.getValue()) > 0)
                .findFirst()
                .map(unit -> length.dividedBy(unit.getValue()) + unit.getKey())
                .orElse("0s");
    }
}
