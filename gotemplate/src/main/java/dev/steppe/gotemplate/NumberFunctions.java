package dev.steppe.gotemplate;

import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;

/** Arithmetic and parsing. The last argument is the left operand, so that {@code 5 | subtract 2} is 3. */
public final class NumberFunctions {
    public static final int MAX_LOOP_LENGTH = 1_000_000;

    private NumberFunctions() {}

    static void addTo(FunctionRegistry functions) {
        addOperator(functions, "add", Long::sum, Double::sum);
        addOperator(functions, "subtract", (x, y) -> x - y, (x, y) -> x - y);
        addOperator(functions, "multiply", (x, y) -> x * y, (x, y) -> x * y);
        addOperator(functions, "divide", (x, y) -> x / y, (x, y) -> x / y);
        addOperator(functions, "modulo", (x, y) -> x % y, (x, y) -> x % y);
        addOperator(functions, "minimum", Math::min, Math::min);
        addOperator(functions, "maximum", Math::max, Math::max);
        addParser(functions, "parseInt", 0L, Long::parseLong);
        addParser(functions, "parseUint", 0L, Long::parseUnsignedLong);
        addParser(functions, "parseFloat", 0.0, Double::parseDouble);
        addParser(functions, "parseBool", false, NumberFunctions::parseBool);
        functions.add("loop", 1, 2, NumberFunctions::loop);
    }

    private static void addOperator(
            FunctionRegistry functions, String name, LongBinaryOperator onIntegers, DoubleBinaryOperator onFloats) {
        functions.add(name, 2, args -> {
            if (!(args.number(1) instanceof Long left && args.number(0) instanceof Long right)) {
                return onFloats.applyAsDouble(
                        args.number(1).doubleValue(), args.number(0).doubleValue());
            }
            try {
                return onIntegers.applyAsLong(left, right);
            } catch (ArithmeticException _) {
                throw args.error("division by zero");
            }
        });
    }

    private static void addParser(
            FunctionRegistry functions, String name, Object zeroValue, Function<String, Object> parse) {
        functions.add(name, 1, args -> {
            try {
                return args.text(0).isEmpty() ? zeroValue : parse.apply(args.text(0));
            } catch (IllegalArgumentException _) {
                throw args.error("the text is not a valid " + TemplateValueOperations.typeOf(zeroValue));
            }
        });
    }

    private static boolean parseBool(String text) {
        return switch (text) {
            case "1", "t", "T", "true", "True", "TRUE" -> true;
            case "0", "f", "F", "false", "False", "FALSE" -> false;
            default -> throw new IllegalArgumentException();
        };
    }

    private static List<Long> loop(FunctionArguments args) {
        long from = args.size() == 2 ? lenientInteger(args, 0) : 0;
        long to = lenientInteger(args, args.size() - 1);
        if ((double) to - (double) from > MAX_LOOP_LENGTH) {
            throw args.error("counts at most " + MAX_LOOP_LENGTH + " numbers");
        }
        return LongStream.range(from, to).boxed().toList();
    }

    /** A number, or text that spells one; anything else is 0. */
    private static long lenientInteger(FunctionArguments args, int index) {
        if (args.get(index) instanceof Number number) {
            return number.longValue();
        }
        String text = args.printed(index);
        return text.matches("[+-]?\\d{1,18}") ? Long.parseLong(text) : 0;
    }
}
