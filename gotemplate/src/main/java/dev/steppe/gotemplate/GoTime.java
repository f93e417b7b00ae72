package dev.steppe.gotemplate;

import static java.util.Objects.requireNonNull;

import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.TextStyle;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A time as a template's value, with the methods of Go's {@code time.Time}. */
public final class GoTime {
    private static final String RFC_3339 = "2006-01-02T15:04:05Z07:00";

    /** No field has this name, so a template cannot reach the time itself. */
    private static final String TIME = "";

    public static final ZonedDateTime ZERO = ZonedDateTime.of(1, 1, 1, 0, 0, 0, 0, ZoneOffset.UTC);

    private GoTime() {}

    public static ZonedDateTime now() {
        return ZonedDateTime.now(ZoneOffset.UTC);
    }

    public static Optional<ZonedDateTime> of(@Nullable Object value) {
        return value instanceof TemplateStruct struct && struct.members().get(TIME) instanceof ZonedDateTime time
                ? Optional.of(time)
                : Optional.empty();
    }

    public static ZonedDateTime argument(FunctionArguments args, int index) {
        return of(args.get(index)).orElseThrow(() -> args.typeError(index, "a time"));
    }

    public static TemplateStruct value(FunctionArguments maker, ZonedDateTime time) {
        maker.budget().chargeForItems(100);
        Map<String, Object> members = new HashMap<>(Map.of(TIME, time));
        members.put("Year", (long) time.getYear());
        members.put("Month", time.getMonth().getDisplayName(TextStyle.FULL, Locale.US));
        members.put("Day", (long) time.getDayOfMonth());
        members.put("Weekday", time.getDayOfWeek().getDisplayName(TextStyle.FULL, Locale.US));
        members.put("YearDay", (long) time.getDayOfYear());
        members.put("Hour", (long) time.getHour());
        members.put("Minute", (long) time.getMinute());
        members.put("Second", (long) time.getSecond());
        members.put("Nanosecond", (long) time.getNano());
        members.put("Unix", time.toEpochSecond());
        members.put("UnixMilli", time.toInstant().toEpochMilli());
        members.put("UnixNano", time.toEpochSecond() * 1_000_000_000 + time.getNano());
        members.put("IsZero", time.isEqual(ZERO));
        members.put("Format", TemplateFunction.of(1, args -> GoTimeLayout.format(args.text(0), time)));
        members.put("UTC", TemplateFunction.of(0, args -> value(args, time.withZoneSameInstant(ZoneOffset.UTC))));
        members.put("Local", requireNonNull(members.get("UTC")));
        members.put("Add", TemplateFunction.of(1, args -> value(args, time.plusNanos(args.integer(0)))));
        members.put(
                "AddDate",
                TemplateFunction.of(
                        3,
                        args -> value(
                                args,
                                time.withDayOfMonth(1)
                                        .plusYears(args.integer(0))
                                        .plusMonths(args.integer(1))
                                        .plusDays(args.integer(2) + time.getDayOfMonth() - 1))));
        members.put("Before", TemplateFunction.of(1, args -> time.isBefore(argument(args, 0))));
        members.put("After", TemplateFunction.of(1, args -> time.isAfter(argument(args, 0))));
        members.put("Equal", TemplateFunction.of(1, args -> time.isEqual(argument(args, 0))));
        String text = GoTimeLayout.format("2006-01-02 15:04:05.999999999 -0700 MST", time);
        members.put("String", text);
        return new TemplateStruct("time.Time", members, text);
    }

    static String toJson(ZonedDateTime time) {
        return GoTimeLayout.format("2006-01-02T15:04:05.999999999Z07:00", time);
    }

    static String timestamp(FunctionArguments args) {
        String layout = args.size() == 0 ? RFC_3339 : args.text(0);
        return layout.equals("unix") ? String.valueOf(now().toEpochSecond()) : GoTimeLayout.format(layout, now());
    }
}
