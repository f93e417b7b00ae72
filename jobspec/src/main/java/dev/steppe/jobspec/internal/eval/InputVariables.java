package dev.steppe.jobspec.internal.eval;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclDialect;
import dev.steppe.jobspec.internal.syntax.HclExpression;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.jobspec.internal.value.HclValue;
import dev.steppe.jobspec.internal.value.JsonValueConverter;
import dev.steppe.jobspec.internal.value.MapValue;
import dev.steppe.jobspec.internal.value.NumberValue;
import dev.steppe.jobspec.internal.value.SequenceValue;
import dev.steppe.jobspec.internal.value.TypeConstraint;
import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The input variables of a file: declares them, assigns the caller's values and checks the result. */
public final class InputVariables {
    private static final EvaluationScope NOTHING_DECLARED = EvaluationScope.EMPTY
            .withLazy("var", Set.of(), _ -> HclValue.ofNull())
            .withLazy("local", Set.of(), _ -> HclValue.ofNull());

    /** {@code collection} means that a value given as text is parsed as an expression. */
    private record Declared(
            SourceSpan span, TypeConstraint type, boolean collection, List<HclBody.Block> validations) {}

    private final ExpressionEvaluator evaluator;
    private final Map<String, Declared> declared = new LinkedHashMap<>();
    private final Map<String, HclValue> values = new HashMap<>();
    private final Set<String> assigned = new HashSet<>();
    private final Set<String> undeclared = new TreeSet<>();

    private InputVariables(ExpressionEvaluator evaluator) {
        this.evaluator = evaluator;
    }

    /** Returns a scope that holds {@code var}. Of several inputs for one variable, the last counts. */
    public static EvaluationScope bind(
            HclBody file, List<VariableInput> inputs, Consumer<String> onMisspelling, ExpressionEvaluator evaluator) {
        InputVariables variables = new InputVariables(evaluator);
        file.blocks("variable", 1).forEach(variables::declare);
        for (HclBody.Block block : file.blocks("variables", 0)) {
            block.body()
                    .attributes()
                    .forEach(attribute ->
                            variables.declare(attribute.name(), attribute.span(), null, attribute.value(), List.of()));
        }
        inputs.forEach(variables::assign);
        variables.reportMisspellings(onMisspelling);
        variables.requireAllSet();
        Map<String, HclValue> values = variables.values;
        EvaluationScope scope =
                EvaluationScope.EMPTY.withLazy("var", values.keySet(), name -> requireNonNull(values.get(name)));
        variables.declared.forEach(
                (name, variable) -> variable.validations().forEach(rule -> variables.check(name, rule, scope)));
        return scope;
    }

    private void declare(HclBody.Block block) {
        HclBody body = block.body();
        body.allowOnly("a variable", Set.of("type", "default", "description", "validation"));
        declare(
                block.labels().getFirst(),
                block.span(),
                body.attribute("type").map(TypeExpressionReader::read).orElse(null),
                body.attribute("default").orElse(null),
                body.blocks("validation", 0));
    }

    private void declare(
            String name,
            SourceSpan span,
            @Nullable TypeConstraint declaredType,
            @Nullable HclExpression defaultValue,
            List<HclBody.Block> validations) {
        TypeConstraint type = requireNonNullElse(declaredType, TypeConstraint.Simple.ANY);
        HclValue value = HclValue.ofNull();
        if (defaultValue != null) {
            value = evaluator.chargeForResult(evaluator.evaluate(defaultValue, NOTHING_DECLARED, type::convert));
            values.put(name, value);
        }
        boolean collection = !(type instanceof TypeConstraint.Simple) || value.depth() > 0;
        Declared earlier = declared.put(
                name, new Declared(span, declaredType == null ? typeOf(value) : type, collection, validations));
        if (earlier != null) {
            throw HclError.of(
                    span,
                    "the variable %s is also declared on line %d"
                            .formatted(Problems.quote(name), earlier.span().line()));
        }
    }

    private static TypeConstraint typeOf(HclValue defaultValue) {
        return switch (defaultValue) {
            case HclValue.Text _ -> TypeConstraint.Simple.STRING;
            case NumberValue _ -> TypeConstraint.Simple.NUMBER;
            case HclValue.Bool _ -> TypeConstraint.Simple.BOOL;
            default -> TypeConstraint.Simple.ANY;
        };
    }

    private void assign(VariableInput input) {
        switch (input) {
            case VariableInput.FromText text -> assignText(text);
            case VariableInput.StandIns standIns -> assignStandIns(standIns);
            case VariableInput.FromFile file -> {
                try {
                    assignFile(new SourceText(file.name(), file.text()), input);
                } catch (HclError e) {
                    throw e.in(file.name());
                }
            }
        }
    }

    /** A made-up value need not pass the variable's validations. */
    private void assignStandIns(VariableInput.StandIns standIns) {
        standIns.declared().addAll(declared.keySet());
        declared.replaceAll((name, variable) -> {
            if (values.containsKey(name)) {
                return variable;
            }
            values.put(name, variable.type().convert(standIn(variable.type(), standIns.text())));
            standIns.unset().put(name, variable.span());
            return new Declared(variable.span(), variable.type(), variable.collection(), List.of());
        });
    }

    private static HclValue standIn(TypeConstraint type, String text) {
        return switch (type) {
            case TypeConstraint.Simple.NUMBER -> HclValue.of(1);
            case TypeConstraint.Simple.BOOL -> HclValue.of(true);
            case TypeConstraint.Simple _ -> HclValue.of(text);
            case TypeConstraint.SequenceOf sequence -> SequenceValue.tuple(List.of(standIn(sequence.item(), text)));
            case TypeConstraint.MapOf map -> MapValue.object(Map.of(text, standIn(map.item(), text)));
            case TypeConstraint.TupleOf tuple ->
                SequenceValue.tuple(
                        tuple.items().stream().map(item -> standIn(item, text)).toList());
            case TypeConstraint.ObjectOf object ->
                MapValue.object(object.attributes().entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, entry -> standIn(entry.getValue(), text))));
        };
    }

    private void assignText(VariableInput.FromText input) {
        try {
            Declared variable = declared.get(input.name());
            boolean expression = variable != null && variable.collection();
            HclValue value = expression
                    ? evaluateInput(HclParser.parseExpression(new SourceText(input.origin(), input.text())))
                    : HclValue.of(input.text());
            set(input.name(), value, input);
        } catch (HclError e) {
            throw e.in(input.origin());
        }
    }

    private void assignFile(SourceText source, VariableInput input) {
        if (source.looksLikeJson()) {
            JsonValueConverter.decode(source.text()).asMap().forEach((name, value) -> set(name, value, input));
            return;
        }
        for (HclBody.Attribute attribute :
                HclParser.parseFile(source, HclDialect.HCL2).attributes()) {
            try {
                set(attribute.name(), evaluateInput(attribute.value()), input);
            } catch (HclError e) {
                throw e.at(attribute.span());
            }
        }
    }

    private void set(String name, HclValue value, VariableInput input) {
        Declared variable = declared.get(name);
        if (variable == null) {
            if (input.mustBeDeclared()) {
                throw HclError.unknown("the job declares no variable", name, declared.keySet());
            }
            undeclared.add(name);
            return;
        }
        assigned.add(name);
        if (input instanceof VariableInput.FromText text) {
            text.onUse().run();
        }
        try {
            values.put(name, evaluator.chargeForResult(variable.type().convert(value)));
        } catch (HclError e) {
            throw e.in("the variable " + Problems.quote(name));
        }
    }

    private HclValue evaluateInput(HclExpression value) {
        HclValue result = evaluator.evaluate(value, NOTHING_DECLARED);
        BareWords.refuse(value);
        return result;
    }

    /** Inputs may be shared among jobs, so an undeclared name counts only if it is close to one that got no value. */
    private void reportMisspellings(Consumer<String> onMisspelling) {
        List<String> unassigned = declared.keySet().stream()
                .filter(name -> !assigned.contains(name))
                .toList();
        for (String name : undeclared) {
            evaluator.budget().chargeRead((long) HclLimits.ITEM_SIZE * unassigned.size());
            String guess = Spelling.didYouMean(name, unassigned);
            if (!guess.isEmpty()) {
                onMisspelling.accept("the job declares no variable " + Problems.quote(name) + guess);
            }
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

    private void check(String name, HclBody.Block rule, EvaluationScope scope) {
        rule.body().allowOnly("a validation", Set.of("condition", "error_message"));
        Supplier<HclError> incomplete =
                () -> HclError.of(rule.span(), "a validation needs both a condition and an error_message");
        HclExpression condition = rule.body().attribute("condition").orElseThrow(incomplete);
        HclExpression message = rule.body().attribute("error_message").orElseThrow(incomplete);
        if (!evaluator.evaluate(condition, scope, HclValue::asBool)) {
            throw HclError.of(
                    condition.span(),
                    "invalid value for the variable %s: %s"
                            .formatted(Problems.quote(name), evaluator.evaluate(message, scope, HclValue::asText)));
        }
    }
}
