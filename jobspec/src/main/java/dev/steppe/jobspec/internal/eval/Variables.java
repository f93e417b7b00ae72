package dev.steppe.jobspec.internal.eval;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.Source;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Dialect;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.jobspec.internal.value.JsonValues;
import dev.steppe.jobspec.internal.value.Num;
import dev.steppe.jobspec.internal.value.Type;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.model.Problems;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The input variables of a file: declares them, assigns the caller's values and checks the result. */
public final class Variables {
    private static final Scope NOTHING_DECLARED =
            Scope.EMPTY.withLazy("var", Set.of(), _ -> Value.ofNull()).withLazy("local", Set.of(), _ -> Value.ofNull());

    /** {@code collection} says that text given for it is an expression. */
    private record Declared(Span span, Type type, boolean collection, List<Body.Block> validations) {}

    private final Evaluator evaluator;
    private final Map<String, Declared> declared = new LinkedHashMap<>();
    private final Map<String, Value> values = new HashMap<>();

    private Variables(Evaluator evaluator) {
        this.evaluator = evaluator;
    }

    /** Returns a scope that holds {@code var}. Of several inputs for one variable, the last counts. */
    public static Scope bind(Body file, List<Input> inputs, Evaluator evaluator) {
        Variables variables = new Variables(evaluator);
        file.blocks("variable", 1).forEach(variables::declare);
        for (Body.Block block : file.blocks("variables", 0)) {
            block.body()
                    .attributes()
                    .forEach(it -> variables.declare(it.name(), it.span(), null, it.value(), List.of()));
        }
        inputs.forEach(variables::assign);
        variables.requireAllSet();
        Map<String, Value> values = variables.values;
        Scope scope = Scope.EMPTY.withLazy("var", values.keySet(), name -> requireNonNull(values.get(name)));
        variables.declared.forEach((name, it) -> it.validations().forEach(rule -> variables.check(name, rule, scope)));
        return scope;
    }

    private void declare(Body.Block block) {
        Body body = block.body();
        body.allowOnly("a variable", Set.of("type", "default", "description", "validation"));
        declare(
                block.labels().getFirst(),
                block.span(),
                body.attribute("type").map(TypeExpressions::read).orElse(null),
                body.attribute("default").orElse(null),
                body.blocks("validation", 0));
    }

    private void declare(
            String name, Span span, @Nullable Type stated, @Nullable Expr fallback, List<Body.Block> validations) {
        Type type = requireNonNullElse(stated, Type.Simple.ANY);
        Value value = Value.ofNull();
        if (fallback != null) {
            value = evaluator.made(evaluator.evaluate(fallback, NOTHING_DECLARED, type::convert));
            values.put(name, value);
        }
        boolean collection = !(type instanceof Type.Simple) || value.depth() > 0;
        Declared earlier =
                declared.put(name, new Declared(span, stated == null ? typeOf(value) : type, collection, validations));
        if (earlier != null) {
            throw HclError.of(
                    span,
                    "the variable %s is also declared on line %d"
                            .formatted(Problems.quote(name), earlier.span().line()));
        }
    }

    private static Type typeOf(Value fallback) {
        return switch (fallback) {
            case Value.Text _ -> Type.Simple.STRING;
            case Num _ -> Type.Simple.NUMBER;
            case Value.Bool _ -> Type.Simple.BOOL;
            default -> Type.Simple.ANY;
        };
    }

    private void assign(Input input) {
        switch (input) {
            case Input.Text text -> assignText(text);
            case Input.File file -> {
                try {
                    assignFile(new Source(file.name(), file.text()), input);
                } catch (HclError e) {
                    throw e.in(file.name());
                }
            }
        }
    }

    private void assignText(Input.Text input) {
        try {
            Declared variable = declared.get(input.name());
            boolean expression = variable != null && variable.collection();
            Value value = expression
                    ? evaluator.evaluate(
                            HclParser.parseExpression(new Source(input.origin(), input.text())), NOTHING_DECLARED)
                    : Value.of(input.text());
            set(input.name(), value, input);
        } catch (HclError e) {
            throw e.in(input.origin());
        }
    }

    private void assignFile(Source source, Input input) {
        if (source.looksLikeJson()) {
            JsonValues.decode(source.text()).asMap().forEach((name, value) -> set(name, value, input));
            return;
        }
        for (Body.Attribute attribute :
                HclParser.parseFile(source, Dialect.HCL2).attributes()) {
            try {
                set(attribute.name(), evaluator.evaluate(attribute.value(), NOTHING_DECLARED), input);
            } catch (HclError e) {
                throw e.at(attribute.span());
            }
        }
    }

    private void set(String name, Value value, Input input) {
        Declared variable = declared.get(name);
        if (variable == null) {
            if (input.mustBeDeclared()) {
                throw HclError.unknown("the job declares no variable", name, declared.keySet());
            }
            return;
        }
        try {
            values.put(name, evaluator.made(variable.type().convert(value)));
        } catch (HclError e) {
            throw e.in("the variable " + Problems.quote(name));
        }
    }

    private void requireAllSet() {
        List<String> unset = declared.keySet().stream()
                .filter(name -> !values.containsKey(name))
                .limit(HclLimits.REPORTED_ERRORS)
                .toList();
        if (!unset.isEmpty()) {
            throw HclError.of(
                    requireNonNull(declared.get(unset.getFirst())).span(),
                    "Unset variable %s: give a value with -var, -var-file or NOMAD_VAR_<name>, or add a default"
                            .formatted(unset.stream().map(Problems::quote).collect(Collectors.joining(", "))));
        }
    }

    private void check(String name, Body.Block rule, Scope scope) {
        rule.body().allowOnly("a validation", Set.of("condition", "error_message"));
        Supplier<HclError> incomplete =
                () -> HclError.of(rule.span(), "a validation needs both a condition and an error_message");
        Expr condition = rule.body().attribute("condition").orElseThrow(incomplete);
        Expr message = rule.body().attribute("error_message").orElseThrow(incomplete);
        if (!evaluator.evaluate(condition, scope, Value::asBool)) {
            throw HclError.of(
                    condition.span(),
                    "invalid value for the variable %s: %s"
                            .formatted(Problems.quote(name), evaluator.evaluate(message, scope, Value::asText)));
        }
    }
}
