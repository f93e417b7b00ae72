package dev.steppe.jobspec.internal.eval;

import static java.util.Objects.requireNonNull;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.value.Indexing;
import dev.steppe.jobspec.internal.value.Mapping;
import dev.steppe.jobspec.internal.value.Sequence;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.model.Problems;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Evaluates what repeats: {@code for} expressions, {@code for} directives and splats. */
final class Loops {
    private final Evaluator evaluator;

    Loops(Evaluator evaluator) {
        this.evaluator = evaluator;
    }

    Value tuple(Expr.For loop, Scope scope) {
        List<Value> items = new ArrayList<>();
        each(loop.loop(), loop.filter(), scope, inner -> items.add(evaluator.evaluate(loop.value(), inner)));
        return Sequence.tuple(items);
    }

    Value object(Expr.For loop, Scope scope) {
        Expr keyExpr = requireNonNull(loop.key());
        Map<String, List<Value>> groups = new TreeMap<>();
        each(loop.loop(), loop.filter(), scope, inner -> {
            String key = evaluator.key(keyExpr, inner);
            List<Value> group = groups.computeIfAbsent(key, _ -> new ArrayList<>(1));
            if (!group.isEmpty() && !loop.groups()) {
                throw HclError.of(
                        keyExpr.span(),
                        "two items have the key %s; put ... after the value to group them"
                                .formatted(Problems.quote(key)));
            }
            group.add(evaluator.evaluate(loop.value(), inner));
        });
        Map<String, Value> entries = new TreeMap<>();
        groups.forEach((key, group) -> entries.put(key, loop.groups() ? Sequence.tuple(group) : group.getFirst()));
        return Mapping.object(entries);
    }

    Value text(Expr.TemplateFor loop, Scope scope) {
        StringBuilder text = new StringBuilder();
        each(loop.loop(), null, scope, inner -> evaluator.append(text, loop.body(), inner));
        return Value.of(text.toString());
    }

    /** Anything but a sequence counts as a sequence of one, and null as one of none. */
    Value splat(Expr.Splat splat, Scope scope) {
        Value source = evaluator.evaluate(splat.source(), scope);
        Sequence sequence = source instanceof Sequence given
                ? given
                : Sequence.tuple(source.isNull() ? List.of() : List.of(source));
        List<Value> results = new ArrayList<>();
        for (Value item : sequence.items()) {
            results.add(evaluator.evaluate(splat.each(), scope.with(Expr.SPLAT_ITEM, item)));
        }
        return evaluator.made(
                sequence.kind() == Sequence.Kind.TUPLE ? Sequence.tuple(results) : Sequence.list(results));
    }

    private void each(Expr.Loop loop, @Nullable Expr filter, Scope scope, Consumer<Scope> action) {
        Value collection = evaluator.evaluate(loop.collection(), scope, Indexing::requireCollection);
        Indexing.forEach(collection, (key, value) -> {
            evaluator.budget().read(key.size());
            Scope keyed = loop.keyName() == null ? scope : scope.with(loop.keyName(), key);
            Scope inner = keyed.with(loop.valueName(), value);
            if (filter == null || evaluator.evaluate(filter, inner, Value::asBool)) {
                action.accept(inner);
            }
        });
    }
}
