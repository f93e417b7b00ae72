package dev.steppe.model.internal.cron;

import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** One cron expression: five fields, or six with the year last, or seven with the second first. */
public final class CronExpression {
    private static final int MAX_TEXT_LENGTH = 512;
    private static final int DAY_OF_MONTH = 3;
    private static final int DAY_OF_WEEK = 5;
    private static final String LONG_NAME_ENDINGS =
            "(?<=[A-Z]{3})(DAY|SDAY|NESDAY|RSDAY|URDAY|UARY|RUARY|CH|IL|E|Y|UST|TEMBER|OBER|EMBER)";
    private static final Map<String, String> SHORTHANDS = Map.of(
            "@YEARLY", "0 0 1 1 *",
            "@ANNUALLY", "0 0 1 1 *",
            "@MONTHLY", "0 0 1 * *",
            "@WEEKLY", "0 0 * * 0",
            "@DAILY", "0 0 * * *",
            "@HOURLY", "0 * * * *");
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.defineCron()
            .withSeconds()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withMinutes()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withHours()
            .withValidRange(0, 23)
            .withStrictRange()
            .and()
            .withDayOfMonth()
            .withValidRange(1, 31)
            .supportsL()
            .supportsW()
            .supportsLW()
            .withStrictRange()
            .and()
            .withMonth()
            .withValidRange(1, 12)
            .withStrictRange()
            .and()
            .withDayOfWeek()
            .withValidRange(0, 7)
            .withMondayDoWValue(1)
            .withIntMapping(7, 0)
            .supportsL()
            .supportsHash()
            .and()
            .withYear()
            .withValidRange(1970, 2099)
            .withStrictRange()
            .and()
            .instance());

    private final List<ExecutionTime> alternatives;

    /** @throws IllegalArgumentException saying what is wrong with the expression */
    public CronExpression(String text) {
        List<String> fields = sevenFields(text);
        // As in cron, when both the day of the month and the day of the week are set, either may match.
        boolean either = !fields.get(DAY_OF_MONTH).equals("*")
                && !fields.get(DAY_OF_WEEK).equals("*");
        alternatives = either
                ? List.of(parse(without(fields, DAY_OF_MONTH)), parse(without(fields, DAY_OF_WEEK)))
                : List.of(parse(fields));
    }

    /** The first match after {@code time}, at a fixed UTC offset. */
    public Optional<Instant> next(Instant time, ZoneOffset offset) {
        ZonedDateTime from = time.truncatedTo(ChronoUnit.SECONDS).atZone(offset);
        return alternatives.stream()
                .flatMap(alternative -> alternative.nextExecution(from).stream())
                .map(ZonedDateTime::toInstant)
                .min(Comparator.naturalOrder());
    }

    private static List<String> sevenFields(String text) {
        if (text.length() > MAX_TEXT_LENGTH) {
            throw new IllegalArgumentException("it is longer than " + MAX_TEXT_LENGTH + " characters");
        }
        String upper = text.strip().toUpperCase(Locale.ROOT);
        String plain = SHORTHANDS.getOrDefault(upper, upper).replace('?', '*').replaceAll(LONG_NAME_ENDINGS, "");
        List<String> fields = new ArrayList<>(List.of(plain.split("\\s+", -1)));
        if (fields.size() < 5 || fields.size() > 7) {
            throw new IllegalArgumentException(
                    "write five to seven fields, as in \"*/15 * * * *\", or one like @daily");
        }
        if (fields.size() == 5) {
            fields.add("*");
        }
        if (fields.size() == 6) {
            fields.addFirst("0");
        }
        return fields;
    }

    private static List<String> without(List<String> fields, int field) {
        List<String> copy = new ArrayList<>(fields);
        copy.set(field, "*");
        return copy;
    }

    private static ExecutionTime parse(List<String> fields) {
        return ExecutionTime.forCron(PARSER.parse(String.join(" ", fields)).validate());
    }
}
