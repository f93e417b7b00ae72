package dev.steppe.jobspec.internal.eval;

import dev.steppe.jobspec.internal.source.EvaluationBudget;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.ShellSyntax;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.syntax.HclBinaryOperator;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclExpression;
import dev.steppe.jobspec.internal.value.CollectionIndexer;
import dev.steppe.jobspec.internal.value.HclValue;
import dev.steppe.jobspec.internal.value.MapValue;
import dev.steppe.jobspec.internal.value.NumberValue;
import dev.steppe.jobspec.internal.value.SequenceValue;
import dev.steppe.jobspec.internal.value.TypeUnifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates the expressions of one file, within one budget. A reference to a name that is not in scope is left for the
 * agent to interpolate at run time: it evaluates to its own text, {@code ${name}}.
 */
public final class ExpressionEvaluator {
    private final EvaluationBudget budget = new EvaluationBudget();
    private final ForAndSplatEvaluator loops = new ForAndSplatEvaluator(this);
    private final FunctionCallEvaluator calls;
    private int depth;

    /** File functions resolve paths against {@code directory}, and are switched off without one. */
    public ExpressionEvaluator(@Nullable Path directory) {
        calls = new FunctionCallEvaluator(this, directory);
    }

    public EvaluationBudget budget() {
        return budget;
    }

    public HclValue evaluate(HclExpression expr, EvaluationScope scope) {
        depth++;
        try {
            if (depth > HclLimits.EVALUATION_DEPTH) {
                throw HclError.limit("this expression, with the locals that it uses, is deeper than the limit of "
                        + HclLimits.EVALUATION_DEPTH + " levels");
            }
            budget.chargeStep();
            return dispatch(expr, scope);
        } catch (HclError e) {
            throw e.at(expr.span());
        } finally {
            depth--;
        }
    }

    /** Evaluates and converts, so that a value of the wrong type is blamed on its expression. */
    public <T> T evaluate(HclExpression expr, EvaluationScope scope, Function<HclValue, T> conversion) {
        HclValue value = evaluate(expr, scope);
        try {
            return conversion.apply(value);
        } catch (HclError e) {
            budget.chargeRead(value.size());
            throw e.at(expr.span());
        }
    }

    /** The value, or nothing if the expression has a mistake. Reaching a limit still ends the evaluation. */
    Optional<HclValue> tryEvaluate(HclExpression expr, EvaluationScope scope) {
        try {
            return Optional.of(evaluate(expr, scope));
        } catch (HclError e) {
            if (e.isLimit()) {
                throw e;
            }
            budget.charge(16L * HclLimits.ITEM_SIZE); // unwinding costs far more than a step
            return Optional.empty();
        }
    }

    /** Charges for looking at an item of a block, which a loop may do many times. */
    public void chargeForItem(HclBody.Item item) {
        budget.charge((long) HclLimits.ITEM_SIZE + item.name().length());
        if (item instanceof HclBody.Attribute attribute) {
            budget.charge(attribute.value().span().length());
        }
    }

    /** Charges for a value that was just made. */
    HclValue chargeForResult(HclValue value) {
        budget.charge(value.size());
        return value;
    }

    private HclValue dispatch(HclExpression expr, EvaluationScope scope) {
        return switch (expr) {
            case HclExpression.Literal literal -> literal.value();
            case HclExpression.Variable variable -> variable(variable, scope);
            case HclExpression.Index index ->
                isRuntimeReference(index, scope) ? asRuntimeReference(index) : index(index, scope);
            case HclExpression.Interpolation(SourceSpan span, HclExpression inner) -> {
                try {
                    yield interpolation(span, inner, scope);
                } catch (HclError e) {
                    throw ShellSyntax.explainEvaluationError(span, e);
                }
            }
            case HclExpression.Template template -> template(template, scope);
            case HclExpression.Not not -> HclValue.of(!evaluate(not.operand(), scope, HclValue::asBool));
            case HclExpression.Binary binary -> binary(binary, scope);
            case HclExpression.Conditional conditional -> conditional(conditional, scope);
            case HclExpression.Tuple tuple -> SequenceValue.tuple(evaluateAll(tuple.items(), scope));
            case HclExpression.ObjectLiteral object -> object(object, scope);
            case HclExpression.Call call -> calls.call(call, scope);
            case HclExpression.Splat splat -> loops.splat(splat, scope);
            case HclExpression.For loop -> loop.key() == null ? loops.tuple(loop, scope) : loops.object(loop, scope);
            case HclExpression.TemplateFor loop -> loops.text(loop, scope);
        };
    }

    List<HclValue> evaluateAll(List<HclExpression> exprs, EvaluationScope scope) {
        List<HclValue> values = new ArrayList<>();
        for (HclExpression expr : exprs) {
            values.add(evaluate(expr, scope));
        }
        return values;
    }

    private static boolean isRuntimeReference(HclExpression expr, EvaluationScope scope) {
        HclExpression root = expr;
        while (root instanceof HclExpression.Index index && index.key() instanceof HclExpression.Literal) {
            root = index.target();
        }
        return root instanceof HclExpression.Variable variable && scope.find(variable.name()) == null;
    }

    /** A runtime reference keeps even the spaces that it was written with. */
    private HclValue interpolation(SourceSpan whole, HclExpression inner, EvaluationScope scope) {
        if (!isRuntimeReference(inner, scope)) {
            return evaluate(inner, scope);
        }
        HclValue written = chargeForResult(HclValue.of(whole.text()));
        String inside = whole.text().substring("${".length(), whole.text().length() - 1);
        return inside.strip().equals(inner.span().text()) ? written : asRuntimeReference(inner);
    }

    private HclValue asRuntimeReference(HclExpression reference) {
        return chargeForResult(HclValue.of("${" + reference.span().text() + "}"));
    }

    private HclValue variable(HclExpression.Variable variable, EvaluationScope scope) {
        return switch (scope.find(variable.name())) {
            case null -> asRuntimeReference(variable);
            case EvaluationScope.Fixed(HclValue value) -> value;
            case EvaluationScope.Lazy lazy -> {
                Map<String, HclValue> entries = new TreeMap<>();
                lazy.names().forEach(name -> entries.put(name, lazy.attribute().apply(name)));
                yield chargeForResult(MapValue.object(entries));
            }
        };
    }

    private HclValue index(HclExpression.Index index, EvaluationScope scope) {
        if (index.target() instanceof HclExpression.Variable root
                && scope.find(root.name()) instanceof EvaluationScope.Lazy lazy) {
            String name = evaluate(index.key(), scope, HclValue::asText);
            if (!lazy.names().contains(name)) {
                throw HclError.unknown("this file declares no " + root.name() + " named", name, lazy.names());
            }
            return lazy.attribute().apply(name);
        }
        HclValue target = evaluate(index.target(), scope);
        return evaluate(index.key(), scope, key -> {
            budget.chargeRead(key.size());
            return CollectionIndexer.item(target, key);
        });
    }

    private HclValue template(HclExpression.Template template, EvaluationScope scope) {
        StringBuilder text = new StringBuilder();
        for (HclExpression part : template.parts()) {
            append(text, part, scope);
        }
        return HclValue.of(text.toString());
    }

    void append(StringBuilder text, HclExpression part, EvaluationScope scope) {
        String more = evaluate(part, scope, HclValue::asText);
        HclLimits.requireSize((long) text.length() + more.length());
        budget.charge(more.length());
        text.append(more);
    }

    private HclValue binary(HclExpression.Binary binary, EvaluationScope scope) {
        HclBinaryOperator operator = binary.operator();
        HclValue left = evaluate(binary.left(), scope, value -> BinaryOperatorEvaluator.operand(operator, value));
        HclValue right = evaluate(binary.right(), scope, value -> BinaryOperatorEvaluator.operand(operator, value));
        budget.chargeRead(left.size() + right.size());
        if (left instanceof NumberValue && right instanceof NumberValue) {
            budget.charge(left.size() + right.size() - 2 * HclLimits.ITEM_SIZE); // long numbers are slow
        }
        return chargeForResult(BinaryOperatorEvaluator.apply(operator, left, right));
    }

    /** The branch that is not chosen may fail. If it does not, its type is unified with that of the chosen branch. */
    private HclValue conditional(HclExpression.Conditional conditional, EvaluationScope scope) {
        boolean condition = evaluate(conditional.condition(), scope, HclValue::asBool);
        HclValue chosen = evaluate(condition ? conditional.then() : conditional.otherwise(), scope);
        HclExpression other = condition ? conditional.otherwise() : conditional.then();
        if (chosen instanceof HclValue.Text || chosen.isNull()) {
            return chosen; // no other type could change these
        }
        HclValue rejected = tryEvaluate(other, scope).orElse(HclValue.ofNull());
        budget.charge(chosen.size() + rejected.size());
        return TypeUnifier.unify(List.of(chosen, rejected)).getFirst();
    }

    private HclValue object(HclExpression.ObjectLiteral object, EvaluationScope scope) {
        Map<String, HclValue> entries = new TreeMap<>();
        for (HclExpression.Entry entry : object.entries()) {
            entries.put(key(entry.key(), scope), evaluate(entry.value(), scope));
        }
        return MapValue.object(entries);
    }

    String key(HclExpression expr, EvaluationScope scope) {
        String key = evaluate(expr, scope, HclValue::asText);
        budget.chargeRead(key.length());
        return key;
    }
}
