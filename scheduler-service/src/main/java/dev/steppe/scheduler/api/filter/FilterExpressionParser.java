package dev.steppe.scheduler.api.filter;

import dev.steppe.model.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Parses an expression such as {@code Status != "dead" and "dc1" in Datacenters} into a test of rows. */
public final class FilterExpressionParser {
    private static final int MAX_TEXT_LENGTH = 8_192;
    private static final int MAX_NESTING = 64;
    private static final int MAX_REGULAR_EXPRESSIONS = 32;

    private final FilterTokenizer tokens;
    private int regularExpressions;

    private FilterExpressionParser(String text) {
        this.tokens = new FilterTokenizer(text);
    }

    /**
     * Refuses a malformed expression at once. The predicate refuses later if the expression does not fit a row's
     * fields.
     */
    public static Predicate<Object> parse(String text) {
        if (text.length() > MAX_TEXT_LENGTH) {
            throw Refusal.invalid("invalid filter: it is longer than " + MAX_TEXT_LENGTH + " characters");
        }
        FilterExpressionParser parser = new FilterExpressionParser(text);
        Predicate<Object> test = parser.alternatives(0);
        if (!parser.tokens.ended()) {
            throw parser.tokens.expected("\"and\", \"or\" or the end");
        }
        return test;
    }

    private Predicate<Object> alternatives(int depth) {
        List<Predicate<Object>> parts = joinedBy("or", () -> conjunction(depth));
        return row -> parts.stream().anyMatch(part -> part.test(row));
    }

    private Predicate<Object> conjunction(int depth) {
        List<Predicate<Object>> parts = joinedBy("and", () -> operand(depth));
        return row -> parts.stream().allMatch(part -> part.test(row));
    }

    private List<Predicate<Object>> joinedBy(String keyword, Supplier<Predicate<Object>> part) {
        List<Predicate<Object>> parts = new ArrayList<>();
        do {
            parts.add(part.get());
        } while (tokens.takeKeyword(keyword));
        return parts;
    }

    private Predicate<Object> operand(int depth) {
        if (depth > MAX_NESTING) {
            throw Refusal.invalid("invalid filter: it is nested more than " + MAX_NESTING + " deep");
        }
        if (tokens.takeKeyword("not")) {
            return operand(depth + 1).negate();
        }
        if (!tokens.takeSign("(")) {
            Predicate<Object> test = membership().orElseGet(this::comparison);
            return row -> row instanceof FilterVariants many ? many.variants().anyMatch(test) : test.test(row);
        }
        Predicate<Object> inner = alternatives(depth + 1);
        if (!tokens.takeSign(")")) {
            throw tokens.expected(")");
        }
        return inner;
    }

    /** The one form that starts with a value: {@code "dc1" not in Datacenters}. */
    private Optional<Predicate<Object>> membership() {
        int start = tokens.position();
        Optional<String> value = tokens.takeValue();
        boolean negated = tokens.takeKeyword("not");
        if (value.isPresent() && tokens.takeKeyword("in")) {
            return Optional.of(
                    negatedIf(negated, FilterOperators.containing(FilterFieldSelector.parse(tokens), value.get())));
        }
        tokens.rewind(start);
        return Optional.empty();
    }

    private Predicate<Object> comparison() {
        FilterFieldSelector selector = FilterFieldSelector.parse(tokens);
        boolean equal = tokens.takeSign("==");
        if (equal || tokens.takeSign("!=")) {
            return negatedIf(!equal, FilterOperators.equal(selector, value()));
        }
        boolean asksIfEmpty = tokens.takeKeyword("is");
        boolean negated = tokens.takeKeyword("not");
        if (asksIfEmpty && tokens.takeKeyword("empty")) {
            return negatedIf(negated, FilterOperators.empty(selector));
        }
        if (!asksIfEmpty && tokens.takeKeyword("contains")) {
            return negatedIf(negated, FilterOperators.containing(selector, value()));
        }
        if (asksIfEmpty || !tokens.takeKeyword("matches")) {
            throw tokens.expected("==, !=, \"is empty\", \"in\", \"contains\" or \"matches\"");
        }
        if (++regularExpressions > MAX_REGULAR_EXPRESSIONS) {
            throw Refusal.invalid(
                    "invalid filter: it has more than " + MAX_REGULAR_EXPRESSIONS + " regular expressions");
        }
        return negatedIf(negated, FilterOperators.matching(selector, value()));
    }

    private String value() {
        return tokens.takeValue().orElseThrow(() -> tokens.expected("a value"));
    }

    private static Predicate<Object> negatedIf(boolean negated, Predicate<Object> test) {
        return negated ? test.negate() : test;
    }
}
