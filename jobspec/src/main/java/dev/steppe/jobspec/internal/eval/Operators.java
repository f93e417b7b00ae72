package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.syntax.Operator;
import dev.steppe.jobspec.internal.value.Num;
import dev.steppe.jobspec.internal.value.Value;
import java.math.BigDecimal;

/** What the binary operators compute. */
final class Operators {
    private Operators() {}

    static Value operand(Operator operator, Value value) {
        return switch (operator) {
            case EQUAL, NOT_EQUAL -> value;
            case AND, OR -> Value.of(value.asBool());
            default -> value.asNumber();
        };
    }

    static Value apply(Operator operator, Value left, Value right) {
        return switch (operator) {
            case EQUAL -> Value.of(left.equals(right));
            case NOT_EQUAL -> Value.of(!left.equals(right));
            case AND -> Value.of(left.asBool() && right.asBool());
            case OR -> Value.of(left.asBool() || right.asBool());
            case LESS -> Value.of(order(left, right) < 0);
            case AT_MOST -> Value.of(order(left, right) <= 0);
            case GREATER -> Value.of(order(left, right) > 0);
            case AT_LEAST -> Value.of(order(left, right) >= 0);
            case PLUS -> new Num(digits(left).add(digits(right)));
            case MINUS -> new Num(digits(left).subtract(digits(right)));
            case TIMES -> new Num(digits(left).multiply(digits(right)));
            case DIVIDE -> divide(digits(left), digits(right));
            case MODULO ->
                digits(right).signum() == 0
                        ? left
                        : new Num(left.asNumber()
                                .decimal()
                                .remainder(right.asNumber().decimal()));
        };
    }

    private static Value divide(BigDecimal dividend, BigDecimal divisor) {
        if (divisor.signum() == 0) {
            throw HclError.of("this divides by zero");
        }
        return new Num(dividend.divide(divisor, Num.CARRIED));
    }

    private static int order(Value left, Value right) {
        return left.asNumber().compareTo(right.asNumber());
    }

    private static BigDecimal digits(Value value) {
        return value.asNumber().carried();
    }
}
