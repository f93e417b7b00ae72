package dev.steppe.jobspec.internal.syntax;

import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.value.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression, not yet evaluated. */
public sealed interface Expr {
    /** The name that a splat binds each item to. No identifier can spell it. */
    String SPLAT_ITEM = "*";

    Span span();

    record Literal(Span span, Value value) implements Expr {}

    record Variable(Span span, String name) implements Expr {}

    /** Both {@code target[key]} and {@code target.key}. */
    record Index(Span span, Expr target, Expr key) implements Expr {}

    record Splat(Span span, Expr source, Expr each) implements Expr {}

    record Call(Span span, Span nameSpan, List<Expr> arguments, boolean expandsLast) implements Expr {
        public String name() {
            return nameSpan.text();
        }
    }

    record Not(Span span, Expr operand) implements Expr {}

    record Binary(Span span, Operator operator, Expr left, Expr right) implements Expr {}

    record Conditional(Span span, Expr condition, Expr then, Expr otherwise) implements Expr {}

    record Tuple(Span span, List<Expr> items) implements Expr {}

    record ObjectLiteral(Span span, List<Entry> entries) implements Expr {}

    record Entry(Expr key, Expr value) {}

    /** The {@code for key, value in collection} that loops begin with. */
    record Loop(@Nullable String keyName, String valueName, Expr collection) {}

    /** Makes an object if there is a {@code key}, else a tuple. */
    record For(
            Span span,
            Loop loop,
            @Nullable Expr key,
            Expr value,
            boolean groups,
            @Nullable Expr filter) implements Expr {}

    /** Parts joined into a string. */
    record Template(Span span, List<Expr> parts) implements Expr {}

    /** Its span includes the braces. */
    record Interpolation(Span span, Expr inner) implements Expr {}

    record TemplateFor(Span span, Loop loop, Expr body) implements Expr {}
}
