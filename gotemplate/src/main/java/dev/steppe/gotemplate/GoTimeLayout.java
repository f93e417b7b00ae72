package dev.steppe.gotemplate;

import static java.util.Objects.requireNonNull;

import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.TextStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToIntBiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Go's time layouts, which show by example how to write {@code Mon Jan 2 15:04:05 MST 2006}. */
public final class GoTimeLayout {
    private static final int MAX_LENGTH = 1_000;
    private static final Pattern PART =
            Pattern.compile("January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|__2|_2(?!006)|0[1-6]|15|[1-5]|PM|pm"
                    + "|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0{1,9}|9{1,9})(?!\\d)");

    private static final Map<String, String> PATTERNS = Stream.of(
                    "January=MMMM Jan=MMM 01=MM 1=M Monday=EEEE Mon=EEE 02=dd 2=d 002=DDD __2=pppD 15=HH 03=hh 3=h 04=mm 4=m 05=ss 5=s PM=a"
                            .split(" ", -1))
            .map(pair -> pair.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));

    private GoTimeLayout() {}

    public static String format(String layout, ZonedDateTime time) {
        return formatter(layout, time).format(time);
    }

    /** What the layout leaves out is at its least, and the zone is UTC unless an offset is given. */
    public static ZonedDateTime parse(String layout, String text) {
        ParsePosition position = new ParsePosition(0);
        TemporalAccessor parsed = formatter(layout, null).parseUnresolved(text, position);
        if (parsed == null || position.getIndex() < text.length()) {
            throw new DateTimeException("the text does not match the layout");
        }
        ToIntBiFunction<ChronoField, Integer> field =
                (name, least) -> parsed.isSupported(name) ? name.checkValidIntValue(parsed.getLong(name)) : least;
        int year = field.applyAsInt(ChronoField.YEAR, 0);
        LocalDate date = parsed.isSupported(ChronoField.DAY_OF_YEAR)
                ? LocalDate.ofYearDay(year, field.applyAsInt(ChronoField.DAY_OF_YEAR, 1))
                : LocalDate.of(
                        year,
                        field.applyAsInt(ChronoField.MONTH_OF_YEAR, 1),
                        field.applyAsInt(ChronoField.DAY_OF_MONTH, 1));
        int hour = field.applyAsInt(ChronoField.CLOCK_HOUR_OF_AMPM, 0) % 12
                + 12 * field.applyAsInt(ChronoField.AMPM_OF_DAY, 0);
        return date.atTime(
                        field.applyAsInt(ChronoField.HOUR_OF_DAY, hour),
                        field.applyAsInt(ChronoField.MINUTE_OF_HOUR, 0),
                        field.applyAsInt(ChronoField.SECOND_OF_MINUTE, 0),
                        field.applyAsInt(ChronoField.NANO_OF_SECOND, 0))
                .atZone(ZoneOffset.ofTotalSeconds(field.applyAsInt(ChronoField.OFFSET_SECONDS, 0)));
    }

    /** {@code time} is what will be written, or null for parsing. */
    private static DateTimeFormatter formatter(String layout, @Nullable ZonedDateTime time) {
        if (layout.length() > MAX_LENGTH) {
            throw new TemplateException("a time's layout has at most " + MAX_LENGTH + " characters");
        }
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        Matcher part = PART.matcher(layout);
        int at = 0;
        for (; part.find(); at = part.end()) {
            builder.appendLiteral(layout.substring(at, part.start()));
            append(builder, part.group(), time);
            boolean hasFraction = layout.substring(part.end()).matches("(?s)[.,][09].*");
            if (time == null && part.group().equals("05") && !hasFraction) {
                builder.appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true);
            }
        }
        return builder.appendLiteral(layout.substring(at)).toFormatter(Locale.US);
    }

    private static void append(DateTimeFormatterBuilder builder, String part, @Nullable ZonedDateTime time) {
        switch (part.charAt(0)) {
            case '.', ',' -> {
                int digits = part.length() - 1;
                if (part.endsWith("0")) {
                    builder.appendLiteral(part.charAt(0))
                            .appendFraction(ChronoField.NANO_OF_SECOND, digits, digits, false);
                } else {
                    builder.appendFraction(ChronoField.NANO_OF_SECOND, 0, time == null ? 9 : digits, true);
                }
            }
            case '-', 'Z' -> {
                String zero = "+00" + part.substring(3);
                builder.appendOffset(
                        zero.replaceFirst("00", "HH").replaceFirst("00", "MM").replace("00", "SS"),
                        part.startsWith("Z") ? "Z" : zero);
            }
            default -> appendField(builder, part, time);
        }
    }

    private static void appendField(DateTimeFormatterBuilder builder, String part, @Nullable ZonedDateTime time) {
        switch (part) {
            case "2006" -> builder.appendValue(ChronoField.YEAR, 4);
            case "06" -> builder.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
            case "pm" -> builder.appendText(ChronoField.AMPM_OF_DAY, Map.of(0L, "am", 1L, "pm"));
            case "MST" -> {
                if (time == null || !(time.getZone() instanceof ZoneOffset)) {
                    builder.appendZoneText(TextStyle.SHORT);
                } else {
                    builder.appendOffset("+HHMM", "UTC");
                }
            }
            case "_2" -> builder.appendPattern(time == null ? "[ ]d" : "ppd");
            default -> builder.appendPattern(requireNonNull(PATTERNS.get(part)));
        }
    }
}
