package dev.steppe.jobspec.internal.mapping;

import dev.steppe.jobspec.internal.eval.Evaluator;
import dev.steppe.jobspec.internal.eval.Scope;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Expr;
import dev.steppe.jobspec.internal.value.JsonValues;
import dev.steppe.jobspec.internal.value.Value;
import dev.steppe.model.Problems;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Turns blocks into JSON. It goes on past a mistake, so that one run reports all that are independent of each other. */
public final class Decoder {
    /** What a block costs of the budget: about the size of its JSON with every key filled in. */
    private static final int BLOCK_SIZE = 16 * HclLimits.ITEM_SIZE;

    private final Evaluator evaluator;
    private final Set<String> errors = new LinkedHashSet<>();
    private int failures;
    private int freeFormDepth;

    private Decoder(Evaluator evaluator) {
        this.evaluator = evaluator;
    }

    public static ObjectNode decode(Body.Block block, Stanza stanza, Scope scope, Evaluator evaluator) {
        Decoder decoder = new Decoder(evaluator);
        ObjectNode json = decoder.block(block, stanza, scope);
        if (!decoder.errors.isEmpty()) {
            throw HclError.of(String.join("\n", decoder.errors));
        }
        return json;
    }

    private ObjectNode block(Body.Block block, Stanza stanza, Scope scope) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        if (stanza.labelKey != null) {
            HclLimits.requireName(block.labels().getFirst().length());
            json.put(stanza.labelKey, block.labels().getFirst());
        }
        int failedBefore = failures;
        each(block, scope, (item, inner) -> {
            Field field = stanza.fields.get(item.name());
            if (field == null) {
                throw Body.unexpected("a " + block.name() + " block", item, stanza.fields.keySet());
            }
            field(field, item, inner, json);
        });
        if (failures == failedBefore) {
            requireComplete(block, stanza, json);
            stanza.finish(json);
        }
        return json;
    }

    private static void requireComplete(Body.Block block, Stanza stanza, ObjectNode json) {
        stanza.fields.forEach((name, field) -> {
            if (field instanceof Field.Attribute attribute && attribute.required() && !json.has(field.key())) {
                throw HclError.of(block.span(), "a %s block needs the argument \"%s\"".formatted(block.name(), name));
            }
        });
    }

    private void each(Body.Block block, Scope scope, BiConsumer<Body.Item, Scope> action) {
        spendOn(block);
        for (Body.Item item : block.body().items()) {
            if (failures >= HclLimits.REPORTED_ERRORS) {
                return;
            }
            try {
                evaluator.visit(item);
                DynamicBlocks.expand(item, scope, evaluator, action);
            } catch (HclError e) {
                if (e.isLimit()) {
                    throw e.at(item.span());
                }
                failures++;
                errors.add(e.at(item.span()).getMessage());
            }
        }
    }

    private void spendOn(Body.Block block) {
        evaluator.budget().spend(BLOCK_SIZE);
        block.labels().forEach(label -> evaluator.budget().spend((long) BLOCK_SIZE / 2 + label.length()));
    }

    private void field(Field field, Body.Item item, Scope scope, ObjectNode into) {
        switch (field) {
            case Field.Attribute attribute -> {
                if (!(item instanceof Body.Attribute given)) {
                    throw HclError.of("%1$s is an argument, not a block: write %1$s = ...".formatted(item.name()));
                }
                value(given.value(), scope, unlessNull(attribute.form()::convert))
                        .ifPresent(json -> into.set(field.key(), json));
            }
            case Field.Dictionary(String key, Form form) -> dictionary(item, form, scope, into.withObjectProperty(key));
            case Field.FreeForm(String key) -> {
                for (Body.Block block : item.asBlocks(0)) {
                    requireFirst(into, key, "a " + item.name() + " block");
                    into.set(key, freeForm(block, scope));
                }
            }
            case Field.Nested nested ->
                item.asBlocks(nested.stanza().labelCount()).forEach(block -> nested(nested, block, scope, into));
        }
    }

    private void nested(Field.Nested field, Body.Block block, Scope scope, ObjectNode into) {
        ObjectNode json = block(block, field.stanza(), scope);
        switch (field.count()) {
            case LIST -> into.withArrayProperty(field.key()).add(json);
            case ONE -> {
                requireFirst(into, field.key(), "a " + block.name() + " block");
                into.set(field.key(), json);
            }
            case BY_LABEL -> {
                String label = block.labels().getFirst();
                ObjectNode byLabel = into.withObjectProperty(field.key());
                requireFirst(byLabel, label, block.name() + " " + Problems.quote(label));
                byLabel.set(label, json);
            }
        }
    }

    private static void requireFirst(ObjectNode owner, String key, String what) {
        if (owner.has(key)) {
            throw HclError.of("there is already " + what + " here; merge the two into one");
        }
    }

    /** Several blocks add up, as they did in HCL1. */
    private void dictionary(Body.Item item, Form form, Scope scope, ObjectNode into) {
        if (item instanceof Body.Attribute whole && !(whole.value() instanceof Expr.Tuple)) {
            value(whole.value(), scope, unlessNull(map -> entries(map, form, into)));
            return;
        }
        for (Body.Block block : item.asBlocks(0)) {
            for (Body.Attribute entry : block.body().attributes()) {
                evaluator.budget().spend(entry.name().length());
                into.set(entry.name(), value(entry.value(), scope, form::convert));
            }
        }
    }

    private static JsonNode entries(Value map, Form form, ObjectNode into) {
        map.asMap().forEach((key, value) -> {
            try {
                into.set(key, form.convert(value));
            } catch (HclError e) {
                throw e.in(Problems.quote(key));
            }
        });
        return into;
    }

    /** As in HCL1, a block is a list of objects with a level for each label, and so is an object written in braces. */
    private ObjectNode freeForm(Body.Block block, Scope scope) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        freeFormDepth += 1 + block.labels().size();
        try {
            HclLimits.requireNesting(freeFormDepth);
            each(block, scope, (item, inner) -> freeFormItem(item, inner, json));
        } finally {
            freeFormDepth -= 1 + block.labels().size();
        }
        return json;
    }

    private void freeFormItem(Body.Item item, Scope scope, ObjectNode into) {
        if (into.has(item.name())
                && (item instanceof Body.Attribute || !into.get(item.name()).isArray())) {
            throw HclError.of(Problems.quote(item.name()) + " is both an argument and a block here; keep one form");
        }
        switch (item) {
            case Body.Attribute(Span _, String name, Expr expr) ->
                value(expr, scope, unlessNull(JsonValues::toTree))
                        .ifPresent(json -> into.set(
                                name,
                                expr instanceof Expr.ObjectLiteral
                                        ? into.arrayNode().add(json)
                                        : json));
            case Body.Block block -> {
                ArrayNode list = into.withArrayProperty(block.name());
                for (String label : block.labels()) {
                    list = list.addObject().putArray(label);
                }
                list.add(freeForm(block, scope));
            }
        }
    }

    private <T> T value(Expr expr, Scope scope, Function<Value, T> conversion) {
        return evaluator.evaluate(expr, scope, value -> {
            evaluator.budget().spend(value.size());
            return conversion.apply(value);
        });
    }

    private static Function<Value, Optional<JsonNode>> unlessNull(Function<Value, JsonNode> conversion) {
        return value -> value.isNull() ? Optional.empty() : Optional.of(conversion.apply(value));
    }
}
