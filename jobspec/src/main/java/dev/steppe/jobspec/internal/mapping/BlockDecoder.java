package dev.steppe.jobspec.internal.mapping;

import dev.steppe.jobspec.internal.eval.EvaluationScope;
import dev.steppe.jobspec.internal.eval.ExpressionEvaluator;
import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclExpression;
import dev.steppe.jobspec.internal.value.HclValue;
import dev.steppe.jobspec.internal.value.JsonValueConverter;
import dev.steppe.model.Problems;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Decodes HCL blocks into JSON. It continues after an error, so that one run reports all the independent errors. */
public final class BlockDecoder {
    /** What a block costs of the budget: about the size of its JSON with every key filled in. */
    private static final int BLOCK_SIZE = 16 * HclLimits.ITEM_SIZE;

    private final ExpressionEvaluator evaluator;
    private final BiConsumer<HclBody.Block, ObjectNode> check;
    private final SourceMap map;
    private final Map<String, HclError> errors = new LinkedHashMap<>();
    private int failures;
    private int freeFormDepth;

    private BlockDecoder(ExpressionEvaluator evaluator, BiConsumer<HclBody.Block, ObjectNode> check, SourceMap map) {
        this.check = check;
        this.map = map;
        this.evaluator = evaluator;
    }

    public static ObjectNode decode(
            HclBody.Block block, StanzaSchema stanza, EvaluationScope scope, ExpressionEvaluator evaluator) {
        return decode(block, stanza, scope, evaluator, (_, _) -> {}, new SourceMap());
    }

    /** {@code check} is given each block with its JSON, and may throw an {@link HclError}. */
    public static ObjectNode decode(
            HclBody.Block block,
            StanzaSchema stanza,
            EvaluationScope scope,
            ExpressionEvaluator evaluator,
            BiConsumer<HclBody.Block, ObjectNode> check,
            SourceMap map) {
        BlockDecoder decoder = new BlockDecoder(evaluator, check, map);
        ObjectNode json = decoder.block(block, stanza, scope);
        if (!decoder.errors.isEmpty()) {
            throw HclError.all(List.copyOf(decoder.errors.values()));
        }
        return json;
    }

    private ObjectNode block(HclBody.Block block, StanzaSchema stanza, EvaluationScope scope) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        map.add(json, block, stanza::keyFor);
        if (stanza.labelKey != null) {
            HclLimits.requireName(block.labels().getFirst().length());
            json.put(stanza.labelKey, block.labels().getFirst());
        }
        int failedBefore = failures;
        forEachItem(block, scope, (item, inner) -> {
            StanzaField field = stanza.fields.get(item.name());
            if (field != null) {
                field(field, item, inner, json);
            } else if (stanza.keepsUnknownNames && !stanza.hasKey(item.name())) {
                freeFormItem(item, inner, json);
            } else {
                throw HclBody.unexpected("a " + block.name() + " block", item, stanza.fields.keySet());
            }
        });
        if (failures == failedBefore) {
            requireComplete(block, stanza, json);
            stanza.finish(json);
            check.accept(block, json);
        }
        return json;
    }

    private static void requireComplete(HclBody.Block block, StanzaSchema stanza, ObjectNode json) {
        stanza.fields.forEach((name, field) -> {
            if (field instanceof StanzaField.AttributeField attribute
                    && attribute.required()
                    && !json.has(field.key())) {
                throw HclError.of(block.span(), "a %s block needs the argument \"%s\"".formatted(block.name(), name));
            }
        });
    }

    private void forEachItem(
            HclBody.Block block, EvaluationScope scope, BiConsumer<HclBody.Item, EvaluationScope> action) {
        chargeForBlock(block);
        for (HclBody.Item item : block.body().items()) {
            if (failures >= HclLimits.REPORTED_ERRORS) {
                return;
            }
            try {
                evaluator.chargeForItem(item);
                DynamicBlockExpander.expand(item, scope, evaluator, action);
            } catch (HclError e) {
                if (e.isLimit()) {
                    throw e.at(item.span());
                }
                failures++;
                HclError placed = e.at(item.span());
                errors.putIfAbsent(placed.getMessage(), placed);
            }
        }
    }

    private void chargeForBlock(HclBody.Block block) {
        evaluator.budget().charge(BLOCK_SIZE);
        block.labels().forEach(label -> evaluator.budget().charge((long) BLOCK_SIZE / 2 + label.length()));
    }

    private void field(StanzaField field, HclBody.Item item, EvaluationScope scope, ObjectNode into) {
        switch (field) {
            case StanzaField.AttributeField attribute -> {
                if (!(item instanceof HclBody.Attribute given)) {
                    throw HclError.of("%1$s is an argument, not a block: write %1$s = ...".formatted(item.name()));
                }
                value(given.value(), scope, unlessNull(attribute.type()::convert))
                        .ifPresent(json -> into.set(field.key(), json));
            }
            case StanzaField.Dictionary(String key, AttributeType type) ->
                dictionary(item, type, scope, into.withObjectProperty(key));
            case StanzaField.FreeForm(String key) -> {
                for (HclBody.Block block : item.asBlocks(0)) {
                    requireUnset(into, key, "a " + item.name() + " block");
                    into.set(key, freeForm(block, scope));
                }
            }
            case StanzaField.Nested nested ->
                item.asBlocks(nested.stanza().labelCount()).forEach(block -> nested(nested, block, scope, into));
        }
    }

    private void nested(StanzaField.Nested field, HclBody.Block block, EvaluationScope scope, ObjectNode into) {
        ObjectNode json = block(block, field.stanza(), scope);
        switch (field.count()) {
            case LIST -> into.withArrayProperty(field.key()).add(json);
            case ONE -> {
                requireUnset(into, field.key(), "a " + block.name() + " block");
                into.set(field.key(), json);
            }
            case BY_LABEL -> {
                String label = block.labels().getFirst();
                ObjectNode byLabel = into.withObjectProperty(field.key());
                requireUnset(byLabel, label, block.name() + " " + Problems.quote(label));
                byLabel.set(label, json);
            }
        }
    }

    private static void requireUnset(ObjectNode owner, String key, String what) {
        if (owner.has(key)) {
            throw HclError.of("there is already " + what + " here; merge the two into one");
        }
    }

    /** Several blocks add up, as they did in HCL1. */
    private void dictionary(HclBody.Item item, AttributeType type, EvaluationScope scope, ObjectNode into) {
        if (item instanceof HclBody.Attribute whole && !(whole.value() instanceof HclExpression.Tuple)) {
            value(whole.value(), scope, unlessNull(map -> entries(map, type, into)));
            return;
        }
        for (HclBody.Block block : item.asBlocks(0)) {
            map.add(into, block, Function.identity());
            for (HclBody.Attribute entry : block.body().attributes()) {
                evaluator.budget().charge(entry.name().length());
                into.set(entry.name(), value(entry.value(), scope, type::convert));
            }
        }
    }

    private static JsonNode entries(HclValue map, AttributeType type, ObjectNode into) {
        map.asMap().forEach((key, value) -> {
            try {
                into.set(key, type.convert(value));
            } catch (HclError e) {
                throw e.in(Problems.quote(key));
            }
        });
        return into;
    }

    /** As in HCL1, a block is a list of objects with a level for each label, and so is an object written in braces. */
    private ObjectNode freeForm(HclBody.Block block, EvaluationScope scope) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        map.add(json, block, Function.identity());
        freeFormDepth += 1 + block.labels().size();
        try {
            HclLimits.requireNesting(freeFormDepth);
            forEachItem(block, scope, (item, inner) -> freeFormItem(item, inner, json));
        } finally {
            freeFormDepth -= 1 + block.labels().size();
        }
        return json;
    }

    private void freeFormItem(HclBody.Item item, EvaluationScope scope, ObjectNode into) {
        if (into.has(item.name())
                && (item instanceof HclBody.Attribute || !into.get(item.name()).isArray())) {
            throw HclError.of(Problems.quote(item.name()) + " is both an argument and a block here; keep one form");
        }
        switch (item) {
            case HclBody.Attribute(SourceSpan _, String name, HclExpression expr) ->
                value(expr, scope, unlessNull(JsonValueConverter::toTree))
                        .ifPresent(json -> into.set(
                                name,
                                expr instanceof HclExpression.ObjectLiteral
                                        ? into.arrayNode().add(json)
                                        : json));
            case HclBody.Block block -> {
                ArrayNode list = into.withArrayProperty(block.name());
                for (String label : block.labels()) {
                    list = list.addObject().putArray(label);
                }
                list.add(freeForm(block, scope));
            }
        }
    }

    private <T> T value(HclExpression expr, EvaluationScope scope, Function<HclValue, T> conversion) {
        return evaluator.evaluate(expr, scope, value -> {
            evaluator.budget().charge(value.size());
            return conversion.apply(value);
        });
    }

    private static Function<HclValue, Optional<JsonNode>> unlessNull(Function<HclValue, JsonNode> conversion) {
        return value -> value.isNull() ? Optional.empty() : Optional.of(conversion.apply(value));
    }
}
