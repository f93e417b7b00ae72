package dev.steppe.gotemplate;

import java.time.DateTimeException;
import org.jspecify.annotations.Nullable;

/** A function or method, which takes from {@code minArguments} to {@code maxArguments} arguments. */
public record TemplateFunction(int minArguments, int maxArguments, Body body) {
    public static final int ANY = Integer.MAX_VALUE;

    @FunctionalInterface
    public interface Body {
        @Nullable
        Object apply(FunctionArguments arguments);
    }

    public static TemplateFunction of(int count, Body body) {
        return new TemplateFunction(count, count, body);
    }

    @Nullable
    Object call(FunctionArguments arguments) {
        if (arguments.size() < minArguments || arguments.size() > maxArguments) {
            String wanted = minArguments == maxArguments
                    ? "" + minArguments
                    : maxArguments == ANY ? "at least " + minArguments : minArguments + " to " + maxArguments;
            throw arguments.error("wrong number of arguments: want " + wanted + ", got " + arguments.size());
        }
        try {
            return body.apply(arguments);
        } catch (IllegalArgumentException | ArithmeticException | DateTimeException _) {
            // A library's own message could quote a secret.
            throw arguments.error("an argument is malformed or out of range");
        }
    }
}
