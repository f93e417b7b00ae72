package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.source.Budget;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.syntax.Operator;
import dev.steppe.jobspec.internal.value.Indexing;
import dev.steppe.jobspec.internal.value.Mapping;
import dev.steppe.jobspec.internal.value.Num;
import dev.steppe.jobspec.internal.value.Sequence;
import dev.steppe.jobspec.internal.value.Unifier;
import dev.steppe.jobspec.internal.value.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates the expressions of one file, within one budget. A reference to a name that is not in scope is left for a
 * node to fill in: it evaluates to its own text, {@code ${name}}.
 */
public final class Evaluator {
    private final Budget budget = new Budget();
    private final Loops loops = new Loops(this);
    private final Calls calls;
    private int depth;

    /** File functions resolve paths against {@code directory}, and are switched off without one. */
    public Evaluator(@Nullable Path directory) {
        calls = new Calls(this, directory);
    }

    public Budget budget() {
        return budget;
    }

    public Value evaluate(Expr expr, Scope scope) {
        depth++;
        try {
            if (depth > HclLimits.EVALUATION_DEPTH) {
                throw HclError.limit("this expression, with the locals that it uses, is deeper than the limit of "
                        + HclLimits.EVALUATION_DEPTH + " levels");
            }
            budget.step();
            return dispatch(expr, scope);
        } catch (HclError e) {
            throw e.at(expr.span());
        } finally {
            depth--;
        }
    }

    /** Evaluates and converts, so that a value of the wrong type is blamed on its expression. */
    public <T> T evaluate(Expr expr, Scope scope, Function<Value, T> conversion) {
        Value value = evaluate(expr, scope);
        try {
            return conversion.apply(value);
        } catch (HclError e) {
            budget.read(value.size());
            throw e.at(expr.span());
        }
    }

    /** The value, or nothing if the expression has a mistake. Reaching a limit still ends the evaluation. */
    Optional<Value> attempt(Expr expr, Scope scope) {
        try {
            return Optional.of(evaluate(expr, scope));
        } catch (HclError e) {
            if (e.isLimit()) {
                throw e;
            }
            budget.spend(16L * HclLimits.ITEM_SIZE); // unwinding costs far more than a step
            return Optional.empty();
        }
    }

    /** Charges for looking at an item of a block, which a loop may do many times. */
    public void visit(Body.Item item) {
        budget.spend((long) HclLimits.ITEM_SIZE + item.name().length());
        if (item instanceof Body.Attribute attribute) {
            budget.spend(attribute.value().span().length());
        }
    }

    /** Charges for a value that was just made. */
    Value made(Value value) {
        budget.spend(value.size());
        return value;
    }

    private Value dispatch(Expr expr, Scope scope) {
        return switch (expr) {
            case Expr.Literal literal -> literal.value();
            case Expr.Variable variable -> variable(variable, scope);
            case Expr.Index index -> isRuntimeReference(index, scope) ? forLater(index) : index(index, scope);
            case Expr.Interpolation(Span span, Expr inner) -> interpolation(span, inner, scope);
            case Expr.Template template -> template(template, scope);
            case Expr.Not not -> Value.of(!evaluate(not.operand(), scope, Value::asBool));
            case Expr.Binary binary -> binary(binary, scope);
            case Expr.Conditional conditional -> conditional(conditional, scope);
            case Expr.Tuple tuple -> Sequence.tuple(all(tuple.items(), scope));
            case Expr.ObjectLiteral object -> object(object, scope);
            case Expr.Call call -> calls.call(call, scope);
            case Expr.Splat splat -> loops.splat(splat, scope);
            case Expr.For loop -> loop.key() == null ? loops.tuple(loop, scope) : loops.object(loop, scope);
            case Expr.TemplateFor loop -> loops.text(loop, scope);
        };
    }

    List<Value> all(List<Expr> exprs, Scope scope) {
        List<Value> values = new ArrayList<>();
        for (Expr expr : exprs) {
            values.add(evaluate(expr, scope));
        }
        return values;
    }

    private static boolean isRuntimeReference(Expr expr, Scope scope) {
        Expr root = expr;
        while (root instanceof Expr.Index index && index.key() instanceof Expr.Literal) {
            root = index.target();
        }
        return root instanceof Expr.Variable variable && scope.find(variable.name()) == null;
    }

    /** A runtime reference keeps even the spaces that it was written with. */
    private Value interpolation(Span whole, Expr inner, Scope scope) {
        if (!isRuntimeReference(inner, scope)) {
            return evaluate(inner, scope);
        }
        Value written = made(Value.of(whole.text()));
        String inside = whole.text().substring("${".length(), whole.text().length() - 1);
        return inside.strip().equals(inner.span().text()) ? written : forLater(inner);
    }

    private Value forLater(Expr reference) {
        return made(Value.of("${" + reference.span().text() + "}"));
    }

    private Value variable(Expr.Variable variable, Scope scope) {
        return switch (scope.find(variable.name())) {
            case null -> forLater(variable);
            case Scope.Fixed(Value value) -> value;
            case Scope.Lazy lazy -> {
                Map<String, Value> entries = new TreeMap<>();
                lazy.names().forEach(name -> entries.put(name, lazy.attribute().apply(name)));
                yield made(Mapping.object(entries));
            }
        };
    }

    private Value index(Expr.Index index, Scope scope) {
        if (index.target() instanceof Expr.Variable root && scope.find(root.name()) instanceof Scope.Lazy lazy) {
            String name = evaluate(index.key(), scope, Value::asText);
            if (!lazy.names().contains(name)) {
                throw HclError.unknown("this file declares no " + root.name() + " named", name, lazy.names());
            }
            return lazy.attribute().apply(name);
        }
        Value target = evaluate(index.target(), scope);
        return evaluate(index.key(), scope, key -> {
            budget.read(key.size());
            return Indexing.item(target, key);
        });
    }

    private Value template(Expr.Template template, Scope scope) {
        StringBuilder text = new StringBuilder();
        for (Expr part : template.parts()) {
            append(text, part, scope);
        }
        return Value.of(text.toString());
    }

    void append(StringBuilder text, Expr part, Scope scope) {
        String more = evaluate(part, scope, Value::asText);
        HclLimits.requireSize((long) text.length() + more.length());
        budget.spend(more.length());
        text.append(more);
    }

    private Value binary(Expr.Binary binary, Scope scope) {
        Operator operator = binary.operator();
        Value left = evaluate(binary.left(), scope, value -> Operators.operand(operator, value));
        Value right = evaluate(binary.right(), scope, value -> Operators.operand(operator, value));
        budget.read(left.size() + right.size());
        if (left instanceof Num && right instanceof Num) {
            budget.spend(left.size() + right.size() - 2 * HclLimits.ITEM_SIZE); // long numbers are slow
        }
        return made(Operators.apply(operator, left, right));
    }

    /** The result that is not chosen may be in error; if it is not, it has a say in the type. */
    private Value conditional(Expr.Conditional conditional, Scope scope) {
        boolean holds = evaluate(conditional.condition(), scope, Value::asBool);
        Value chosen = evaluate(holds ? conditional.then() : conditional.otherwise(), scope);
        Expr other = holds ? conditional.otherwise() : conditional.then();
        if (chosen instanceof Value.Text || chosen.isNull()) {
            return chosen; // no other type could change these
        }
        Value rejected = attempt(other, scope).orElse(Value.ofNull());
        budget.spend(chosen.size() + rejected.size());
        return Unifier.unify(List.of(chosen, rejected)).getFirst();
    }

    private Value object(Expr.ObjectLiteral object, Scope scope) {
        Map<String, Value> entries = new TreeMap<>();
        for (Expr.Entry entry : object.entries()) {
            entries.put(key(entry.key(), scope), evaluate(entry.value(), scope));
        }
        return Mapping.object(entries);
    }

    String key(Expr expr, Scope scope) {
        String key = evaluate(expr, scope, Value::asText);
        budget.read(key.length());
        return key;
    }
}
