package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.function.Arguments;
import dev.steppe.jobspec.internal.function.Library;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.value.Type;
import dev.steppe.jobspec.internal.value.Value;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Evaluates function calls. The three functions that take expressions rather than values are here too. */
final class Calls {
    private static final Set<String> SPECIAL = Set.of("can", "convert", "try");

    private final Evaluator evaluator;
    private final @Nullable Path directory;

    Calls(Evaluator evaluator, @Nullable Path directory) {
        this.evaluator = evaluator;
        this.directory = directory;
    }

    Value call(Expr.Call call, Scope scope) {
        List<Expr> given = call.arguments();
        try {
            return switch (call.name()) {
                case "can" -> {
                    Library.requireCount(given.size(), 1, 1);
                    yield Value.of(evaluator.attempt(given.getFirst(), scope).isPresent());
                }
                case "convert" -> {
                    Library.requireCount(given.size(), 2, 2);
                    evaluator.budget().spend(given.getLast().span().length());
                    Type type = TypeExpressions.read(given.getLast());
                    yield evaluator.evaluate(given.getFirst(), scope, value -> {
                        evaluator.budget().spend(value.size());
                        return evaluator.made(type.convert(value));
                    });
                }
                case "try" -> firstThatWorks(given, scope);
                default -> ordinary(call, scope);
            };
        } catch (HclError e) {
            throw e.in(call.name() + "()");
        }
    }

    private Value firstThatWorks(List<Expr> given, Scope scope) {
        Library.requireCount(given.size(), 1, Library.ANY_NUMBER);
        for (Expr expr : given.subList(0, given.size() - 1)) {
            Optional<Value> value = evaluator.attempt(expr, scope);
            if (value.isPresent()) {
                return value.get();
            }
        }
        return evaluator.evaluate(given.getLast(), scope);
    }

    private Value ordinary(Expr.Call call, Scope scope) {
        Library library = Library.standard();
        if (!library.names().contains(call.name())) {
            Set<String> known = new HashSet<>(library.names());
            known.addAll(SPECIAL);
            throw HclError.unknown("there is no function", call.name(), known).at(call.nameSpan());
        }
        List<Value> values = evaluator.all(call.arguments(), scope);
        if (call.expandsLast()) {
            values.addAll(values.removeLast().asList());
        }
        long size = values.stream().mapToLong(Value::size).sum();
        HclLimits.requireSize(size / 2); // room for two values of the largest size
        evaluator.budget().read(size);
        return evaluator.made(library.call(call.name(), new Arguments(values, evaluator.budget(), directory)));
    }
}
