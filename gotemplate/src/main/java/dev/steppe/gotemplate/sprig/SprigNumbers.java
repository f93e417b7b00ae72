package dev.steppe.gotemplate.sprig;

import static dev.steppe.gotemplate.TemplateFunction.ANY;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.NumberFunctions;
import dev.steppe.gotemplate.TemplateValueOperations;
import dev.steppe.gotemplate.TextFunctions;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Sprig's arithmetic, which takes any value for a number: text that spells none is 0. */
final class SprigNumbers {
    private static final int DIVISION_PLACES = 16;
    private static final Pattern WHOLE = Pattern.compile("([+-]?(?:0[xX]\\p{XDigit}++|\\d++))(?:\\.0++)?");
    private static final Pattern DECIMAL = Pattern.compile("[+-]?(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?");

    private SprigNumbers() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("int int64", 1, args -> whole(args.get(0)));
        sprig.add("float64", 1, args -> decimal(args.get(0)));
        sprig.add("atoi", 1, args -> NumberUtils.toLong(args.text(0)));
        sprig.add(
                "toDecimal",
                1,
                args -> args.printed(0).matches("[+-]?[0-7]{1,21}") ? Long.parseLong(args.printed(0), 8) : 0L);
        sprig.add("add1", 1, args -> whole(args.get(0)) + 1);
        sprig.add("add", 0, ANY, args -> fold(args, Long::sum));
        sprig.add("sub", 2, args -> fold(args, (x, y) -> x - y));
        sprig.add("mul", 1, ANY, args -> fold(args, (x, y) -> x * y));
        sprig.add("div", 2, args -> fold(args, (x, y) -> x / y));
        sprig.add("mod", 2, args -> fold(args, (x, y) -> x % y));
        sprig.add("max biggest", 1, ANY, args -> fold(args, Math::max));
        sprig.add("min", 1, ANY, args -> fold(args, Math::min));
        sprig.add("add1f", 1, args -> exact(args.get(0)).add(BigDecimal.ONE).doubleValue());
        sprig.add("addf", 0, ANY, args -> foldExactly(args, BigDecimal::add));
        sprig.add("subf", 1, ANY, args -> foldExactly(args, BigDecimal::subtract));
        sprig.add("mulf", 1, ANY, args -> foldExactly(args, BigDecimal::multiply));
        sprig.add(
                "divf",
                1,
                ANY,
                args -> foldExactly(args, (x, y) -> x.divide(y, DIVISION_PLACES, RoundingMode.HALF_UP)));
        sprig.add("maxf", 1, ANY, args -> foldExactly(args, BigDecimal::max));
        sprig.add("minf", 1, ANY, args -> foldExactly(args, BigDecimal::min));
        sprig.add("floor", 1, args -> Math.floor(decimal(args.get(0))));
        sprig.add("ceil", 1, args -> Math.ceil(decimal(args.get(0))));
        sprig.add("round", 2, 3, SprigNumbers::round);
        sprig.add("until", 1, args -> count(args, 0, args.integer(0), Long.signum(args.integer(0))));
        sprig.add("untilStep", 3, args -> count(args, args.integer(0), args.integer(1), args.integer(2)));
        sprig.add("seq", 0, 3, SprigNumbers::sequence);
    }

    private static long whole(@Nullable Object value) {
        if (!(TemplateValueOperations.scalar(value) instanceof String text)) {
            return value instanceof Number number ? number.longValue() : Boolean.TRUE.equals(value) ? 1 : 0;
        }
        Matcher digits = WHOLE.matcher(text);
        try {
            return digits.matches() ? Long.decode(digits.group(1)) : 0;
        } catch (NumberFormatException _) {
            return 0;
        }
    }

    private static double decimal(@Nullable Object value) {
        if (TemplateValueOperations.scalar(value) instanceof String text) {
            return DECIMAL.matcher(text).matches() ? Double.parseDouble(text) : 0;
        }
        return value instanceof Double number ? number : (double) whole(value);
    }

    private static BigDecimal exact(@Nullable Object value) {
        return BigDecimal.valueOf(decimal(value));
    }

    private static long fold(FunctionArguments args, LongBinaryOperator operator) {
        try {
            return args.from(0).stream()
                    .mapToLong(SprigNumbers::whole)
                    .reduce(operator)
                    .orElse(0);
        } catch (ArithmeticException _) {
            throw args.error("division by zero");
        }
    }

    /** In decimal, so that 0.1 and 0.2 make 0.3. Each result is kept within a float's range. */
    private static double foldExactly(FunctionArguments args, BinaryOperator<BigDecimal> operator) {
        args.budget().chargeForItems(10L * args.size());
        return args.from(0).stream()
                .map(SprigNumbers::exact)
                .reduce((x, y) -> exact(operator.apply(x, y).doubleValue()))
                .orElse(BigDecimal.ZERO)
                .doubleValue();
    }

    /** A third argument is the fraction from which to round up. */
    private static double round(FunctionArguments args) {
        double scale = Math.pow(10, (double) args.integer(1));
        double scaled = decimal(args.get(0)) * scale;
        return (scaled % 1 >= (args.size() == 3 ? decimal(args.get(2)) : 0.5) ? Math.ceil(scaled) : Math.floor(scaled))
                / scale;
    }

    private static List<Long> count(FunctionArguments args, long from, long before, long step) {
        long length = step == 0 ? 0 : Math.max(0, Math.ceilDiv(Math.subtractExact(before, from), step));
        if (length > NumberFunctions.MAX_LOOP_LENGTH) {
            throw args.error("counts at most " + NumberFunctions.MAX_LOOP_LENGTH + " numbers");
        }
        return LongStream.range(0, length).map(i -> from + i * step).boxed().toList();
    }

    private static String sequence(FunctionArguments args) {
        if (args.size() == 0) {
            return "";
        }
        long first = args.size() == 1 ? 1 : args.integer(0);
        long last = args.integer(args.size() - 1);
        int direction = last < first ? -1 : 1;
        List<Long> numbers = count(args, first, last + direction, args.size() == 3 ? args.integer(1) : direction);
        args.budget().chargeForValue(numbers);
        return TextFunctions.join(" ", numbers);
    }
}
